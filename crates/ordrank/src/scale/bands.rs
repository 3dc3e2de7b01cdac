//! The order of labels that are bands of numbers, such as `<10`, `10-19`, `65 or older` and `(-inf, 0]`.

use std::collections::BTreeSet;

use crate::spelling::{fold, parse_number};

/// The words of an open band, before or after its number, and whether the number itself is inside.
const OPEN_BELOW: [(&str, bool); 2] = [
    ("< #|under #|below #|less than #|fewer than #|younger than #|lower than #", false),
    (
        "≤ #|up to #|at most #|no more than #|# or less|# or fewer|# or younger|# or under|# or below|# or lower|\
         # and under|# and below|# and younger|# and less",
        true,
    ),
];
const OPEN_ABOVE: [(&str, bool); 2] = [
    ("> #|over #|above #|more than #|older than #|greater than #|higher than #|longer than #", false),
    (
        "≥ #|at least #|# +|# plus|# more|# or more|# or older|# or over|# or above|# or higher|# or greater|\
         # or longer|# and over|# and above|# and older|# and up|# and more",
        true,
    ),
];
const CLOSED: &str = "# - #|# to #|# or #|# .. #|# ~ #|# through #|between # and #|from # to #|# - < #|# to < #|\
    # to under #|# to less than #|# but less than #|> # - #|> # to #|> # to ≤ #|> # - ≤ #|≥ # to < #|≥ # - < #|\
    ( # - # ]|( # - # )|[ # - # )|[ # - # ]";
/// They say nothing of the quantity.
const FILLERS: [&str; 4] = ["age", "aged", "old", "of"];
const MULTIPLES: [(&str, f64); 5] = [("k", 1e3), ("thousand", 1e3), ("million", 1e6), ("bn", 1e9), ("billion", 1e9)];
/// In minutes. A month is a twelfth of a year, and four weeks end before it does.
const DURATIONS: [(&str, f64); 7] = [
    ("second", 1.0 / 60.0),
    ("minute", 1.0),
    ("hour", 60.0),
    ("day", 1440.0),
    ("week", 10_080.0),
    ("month", 43_800.0),
    ("year", 525_600.0),
];

/// `labels` from the lowest band to the highest, if they are all bands of one quantity and none overlap.
pub(crate) fn in_order(labels: &[String]) -> Option<Vec<String>> {
    // `1.500` may be either, so each reading that makes sense must give the same order.
    let mut orders = [false, true].into_iter().filter_map(|points_group| order(labels, points_group));
    let first = orders.next()?;
    orders.all(|other| other == first).then(|| first.into_iter().map(|at| labels[at].clone()).collect())
}

/// The first number in a label, by which to suggest an order; infinity if there is none.
pub(crate) fn first_number(label: &str) -> f64 {
    let number = |token| if let Token::Number(number) = token { Some(number) } else { None };
    tokens(&plain(label), false).into_iter().find_map(number).unwrap_or(f64::INFINITY)
}

/// −1 to −9, 7 to 9, and 66, 77, 88 and 95 to 99 with their longer forms and their negatives.
pub(crate) fn looks_like_a_code(number: f64) -> bool {
    match number.abs().to_string().as_bytes() {
        [only] => number < 0.0 || *only >= b'7',
        [first @ .., last] => {
            (*last >= b'5' && first.iter().all(|&digit| digit == b'9'))
                || (*last >= b'6' && first.iter().all(|digit| digit == last))
        }
        [] => false,
    }
}

fn order(labels: &[String], points_group: bool) -> Option<Vec<usize>> {
    let bands: Vec<Band> = labels.iter().map(|label| Band::read(label, points_group)).collect::<Option<_>>()?;
    let units: BTreeSet<_> = bands.iter().map(|band| &band.unit).filter(|unit| !unit.is_empty()).collect();
    let durations: BTreeSet<_> = bands.iter().filter_map(|band| band.minutes.map(f64::to_bits)).collect();
    let points = || bands.iter().filter(|band| band.is_point() && band.low != 0.0);
    // Among bare numbers, `6o` or `9 refused` is a slip, and `Stage 2` is a name.
    let all_points = bands.iter().all(Band::is_point);
    let stray = points().any(Band::is_bare) && (all_points || !points().all(Band::is_bare));
    let named = all_points && bands.iter().any(|band| band.is_named);
    let unit_unknown = durations.len() > 1 && bands.iter().any(|band| band.minutes.is_none() && band.high != 0.0);
    if units.len() > 1 || stray || named || unit_unknown {
        return None;
    }
    let ends = |at: usize| {
        let factor = bands[at].minutes.filter(|_| durations.len() > 1).unwrap_or(1.0);
        bands[at].ends(factor)
    };
    let mut order: Vec<usize> = (0..bands.len()).collect();
    order.sort_by(|&a, &b| ends(a).0.total_cmp(&ends(b).0));
    let follows = |pair: &[usize]| {
        let (end, start) = (ends(pair[0]).1, ends(pair[1]).0);
        let is_code = |&at: &usize| bands[at].is_point() && bands[at].is_bare() && looks_like_a_code(bands[at].low);
        match pair.iter().any(|&at| bands[at].is_point()) {
            true => end < start && !(pair.iter().any(is_code) && start - end > 1.0),
            // People write 0-10 and 10-20.
            false => end <= start,
        }
    };
    order.windows(2).all(follows).then_some(order)
}

struct Band {
    low: f64,
    high: f64,
    /// Whether each end is left out, as in `<10`.
    open: [bool; 2],
    /// The minutes in its unit, if that is one of time.
    minutes: Option<f64>,
    /// Its other words and signs.
    unit: BTreeSet<String>,
    /// Whether it starts with a word.
    is_named: bool,
}

impl Band {
    fn read(label: &str, points_group: bool) -> Option<Self> {
        let text = plain(label);
        let is_money = text.contains(['$', '€', '£', '¥', '₹']);
        let is_named = text.starts_with(char::is_alphabetic);
        // Each number with its multiple and its minutes; the words that give the band its shape; and the rest.
        let (mut numbers, mut shape, mut unit) =
            (Vec::<(f64, Option<f64>, Option<f64>)>::new(), vec![], BTreeSet::new());
        let mut follows_number = false;
        for token in tokens(&text, points_group) {
            let word = match token {
                Token::Number(number) => {
                    numbers.push((number, None, None));
                    shape.push("#");
                    follows_number = true;
                    continue;
                }
                Token::Word(word) => word,
            };
            let singular = word.strip_suffix('s').filter(|stem| stem.len() > 1).unwrap_or(word);
            let among = |table: &[(&str, f64)]| table.iter().find(|entry| entry.0 == singular).map(|entry| entry.1);
            let multiple = among(&MULTIPLES).or((is_money && word == "m").then_some(1e6));
            let duration = among(&DURATIONS);
            match numbers.last_mut().filter(|_| follows_number) {
                Some(last) if multiple.is_some() => last.1 = multiple,
                Some(last) if duration.is_some() => last.2 = duration,
                _ if word != "#" && phrases().any(|phrase| phrase.split(' ').any(|part| part == word)) => {
                    shape.push(word)
                }
                _ if FILLERS.contains(&word) => {}
                _ => {
                    unit.insert(singular.to_owned());
                    // In `2 times a week`, the week is no unit of the number.
                    follows_number = false;
                }
            }
        }
        let shape = shape.join(" ");
        let says = |phrases: &str| phrases.split('|').any(|phrase| phrase == shape);
        let inclusive = |table: [(&str, bool); 2]| table.into_iter().find(|entry| says(entry.0)).map(|entry| entry.1);
        let &(last, multiple, minutes) = numbers.last()?;
        let last = last * multiple.unwrap_or(1.0);
        let (low, high, open) = if shape == "#" {
            (last, last, [false; 2])
        } else if let Some(inclusive) = inclusive(OPEN_BELOW) {
            (f64::NEG_INFINITY, last, [false, !inclusive])
        } else if let Some(inclusive) = inclusive(OPEN_ABOVE) {
            (last, f64::INFINITY, [!inclusive, false])
        } else if says(CLOSED) {
            let (first, own_multiple, own_minutes) = numbers[0];
            // `10-20k` starts at 10,000, and `500-1k` at 500.
            let shared = multiple.filter(|multiple| first * multiple < last);
            let ratio = own_minutes.zip(minutes).map_or(1.0, |(own, last)| own / last);
            let first = first * own_multiple.or(shared).unwrap_or(1.0) * ratio;
            let open = [shape.starts_with(['(', '>']), shape.contains([')', '<']) || shape.contains("less")];
            (first < last).then_some((first, last, open))?
        } else {
            return None;
        };
        Some(Self { low, high, open, minutes, unit, is_named })
    }

    fn is_point(&self) -> bool {
        self.low == self.high
    }

    fn is_bare(&self) -> bool {
        self.unit.is_empty() && self.minutes.is_none()
    }

    /// The least and the greatest number inside it.
    fn ends(&self, factor: f64) -> (f64, f64) {
        let (low, high) = (self.low * factor, self.high * factor);
        (if self.open[0] { low.next_up() } else { low }, if self.open[1] { high.next_down() } else { high })
    }
}

fn phrases() -> impl Iterator<Item = &'static str> {
    OPEN_BELOW.iter().chain(&OPEN_ABOVE).map(|entry| entry.0).chain([CLOSED]).flat_map(|phrases| phrases.split('|'))
}

/// A label with one spelling of each sign, and with an interval's separator as a dash.
fn plain(label: &str) -> String {
    let text = fold(label).replace(['−', '–', '—', '‐'], "-").replace("<=", "≤").replace(">=", "≥");
    let text = text.trim_matches(['\'', '"', '\\']).replace("infinity", "∞").replace("inf", "∞");
    if !(text.starts_with(['(', '[']) && text.ends_with([')', ']'])) {
        return text;
    }
    let separator = [";", ", ", ","].into_iter().find(|separator| text.matches(separator).count() == 1);
    separator.map_or(text.clone(), |separator| text.replace(separator, " - "))
}

enum Token<'a> {
    Number(f64),
    /// A word or a sign.
    Word(&'a str),
}

fn tokens(mut text: &str, points_group: bool) -> Vec<Token<'_>> {
    let mut tokens = Vec::new();
    while let Some(first) = text.chars().next() {
        // A dash is a minus unless it joins two numbers or follows a word, as in `stage-1`.
        let may_be_signed = match tokens.last() {
            None => true,
            Some(Token::Number(_)) => false,
            Some(Token::Word(word)) => {
                "( [ - < > ≤ ≥ .. ~ to and or than under over below above from between least most"
                    .split(' ')
                    .any(|before| before == *word)
            }
        };
        let sign = usize::from(may_be_signed && matches!(first, '-' | '+'));
        let length = if let Some((number, length)) = leading_number(&text[sign..], points_group) {
            tokens.push(Token::Number(if sign == 1 && first == '-' { -number } else { number }));
            sign + length
        } else {
            let length = match first {
                _ if first.is_alphabetic() => text.find(|c: char| !c.is_alphabetic()).unwrap_or(text.len()),
                _ if text.starts_with("..") => 2,
                _ => first.len_utf8(),
            };
            tokens.push(Token::Word(&text[..length]));
            length
        };
        text = text[length..].trim_start();
    }
    tokens
}

/// The number without a sign that `text` starts with, and its length. With `points_group`, `1.500` is 1500.
fn leading_number(text: &str, points_group: bool) -> Option<(f64, usize)> {
    if text.starts_with('∞') {
        return Some((f64::INFINITY, '∞'.len_utf8()));
    }
    let digits = |from: usize| text[from..].bytes().take_while(u8::is_ascii_digit).count();
    let mut end = digits(0);
    let mut spelt = text[..end].to_owned();
    let may_group = (1..=3).contains(&end) && !text.starts_with('0');
    let groups = |mark: char| matches!(mark, ',' | ' ' | '\'') || (mark == '.' && points_group);
    while may_group && text[end..].starts_with(groups) && digits(end + 1) == 3 {
        spelt += &text[end + 1..end + 4];
        end += 4;
    }
    if (text[end..].starts_with('.') || (end > 0 && text[end..].starts_with(','))) && digits(end + 1) > 0 {
        spelt = format!("{spelt}.{}", &text[end + 1..end + 1 + digits(end + 1)]);
        end += 1 + digits(end + 1);
    }
    if (text[end..].starts_with("e+") || text[end..].starts_with("e-")) && digits(end + 2) > 0 {
        spelt += &text[end..end + 2 + digits(end + 2)];
        end += 2 + digits(end + 2);
    }
    Some((parse_number(&spelt)?, end))
}

#[cfg(test)]
mod tests {
    use super::*;

    fn ordered(labels: &str) -> Option<String> {
        let mut labels: Vec<String> = labels.split('|').map(str::to_owned).collect();
        labels.reverse();
        labels.rotate_left(1);
        in_order(&labels).map(|labels| labels.join("|"))
    }

    #[test]
    fn bands_are_ordered_in_many_spellings() {
        for labels in [
            "<10|10-19|20+",
            "<=5|5–10|10 — 100|>100",
            "≤ 2|3|4|≥ 5",
            "<5|5|>5",
            "Under 18|18-24 years old|25 to 64|65 or older",
            "Age 0-9|Age 10-99|Aged 100 and over",
            "(-inf, -8.0]|(-8.0, 0.0]|(0.0, inf]",
            "(-0.001, 1.234]|(1.234, 5.0]|(5.0, 12.5]",
            "[0,100)|[100,500)|[500,1e+03)|[1e+03,Inf)",
            "'(-inf--2.5]'|'(-2.5-3.5]'|'(3.5-inf)'",
            "below -10|-10 to -5|-5--1|0|1..4|between 5 and 9|more than 9",
            "Less than $9,999|$10,000 to $14,999|$15,000 to less than $100,000|$100,000 or more",
            "<$500|$500-1k|$1-20k|$20k-$1M|$1M+",
            "< 500 €|500-999 €|1.000-1.999 €|2.000 € and above",
            "0-999|1 000-9 999|10 000+",
            "0,5-1,5|1,5-10|>10",
            "0|1 time|2-3 times|4 or more times",
            "1|2|3|4|5more",
            "less than 1 week|1-4 weeks|1-6 months|6 months to 1 year|1-2 years|2+ years",
            "25%|50%|100%",
            "1 star|2 stars|10 stars",
        ] {
            assert_eq!(ordered(labels).as_deref(), Some(labels));
        }
    }

    #[test]
    fn a_doubtful_order_is_no_order() {
        for labels in [
            "0-10|5-15|20+",
            "<10|<20|<30",
            "<10|10-19|unknown",
            "1|2|3|6o",
            "1|2|1,2",
            "1|2|3|3-4|4",
            "1 Very bad|2 Bad|3 Good",
            "Stage 1|Stage 2|Stage 10",
            "1-2 times a day|3-4 times a week|5-6 times a month",
            "1-2 kg|100-500 g|3-4 t",
            "1-5|6-11 months|1-2 years",
            "1-2|3-4|-9",
            "0-9|10-19|99",
            "1.250 kg|2 kg|3 kg",
            "2024-01|2024-02|2024-03",
            "not 1-2|3-4|5-6|no 7-8",
        ] {
            assert_eq!(ordered(labels), None, "{labels}");
        }
    }
}
