//! Finds several rows of one subject, such as a patient's visits.
//!
//! Such rows share an identifier, or several fine-grained columns, and agree in their label. Rows that share a value of
//! any useful column agree too, so the test is whether they agree more than the most similar rows of *other* subjects
//! do. That excess is just what a learner could memorise, and new subjects would not repay.

use rayon::prelude::*;

use super::Labelled;
use super::agreement::{Chance, SIGNIFICANT};
use super::names::{Hint, hint};
use super::patterns::{Patterns, hash_cell};
use crate::numeric::spread;
use crate::table::Kind;

/// Wider tables are counts of words and the like, and their search would be slow.
const MOST_COLUMNS: usize = 500;
/// The columns from which a key is grown.
const MOST_ANCHORS: usize = 10;
const MOST_KEY_COLUMNS: usize = 8;
/// About so many rows are enough to judge one key, and so many pairs to compare two columns.
const ENOUGH_ROWS: usize = 4000;
const ENOUGH_PAIRS: usize = 500;
/// The rows whose nearest stranger is looked for, and the rows that it is looked for among.
const PROBES: usize = 200;
const STRANGERS: usize = 1000;
/// Two rows are equal in a fine-grained column less often than this.
const FINE: f64 = 0.1;

/// What a sample of rows says of one column.
struct Profile {
    column: usize,
    hint: Hint,
    is_category: bool,
    /// Categories and whole numbers can be identifiers.
    is_code: bool,
    /// The chance that two rows are equal in it.
    collision: f64,
    /// The distance between its deciles.
    spread: f64,
    /// By how many standard errors the labels of equal rows agree beyond chance.
    agreement: f64,
}

struct Search<'a> {
    rows: Labelled<'a>,
    profiles: Vec<Profile>,
    chance: Chance<'a>,
}

/// The columns in which the rows of a subject are equal, if the table plainly has subjects.
pub(super) fn find(rows: Labelled<'_>, skipped: &[usize]) -> Option<Vec<usize>> {
    // A learner of users and items is meant to meet them again.
    let has_users = rows.x.schema().fields().iter().any(|field| field.notation.case_matters);
    if has_users || rows.x.width() > MOST_COLUMNS {
        return None;
    }
    let mut search = Search { rows, profiles: Vec::new(), chance: Chance::of(rows) };
    // The pairs in a sample grow with the square of its size.
    let size = (20.0 * (rows.rows() as f64).sqrt()).max(ENOUGH_ROWS as f64) as usize;
    let sample: Vec<usize> = spread(size.min(rows.rows()), rows.rows()).collect();
    let columns = (0..rows.x.width()).into_par_iter().filter(|column| !skipped.contains(column));
    search.profiles = columns.map(|column| search.profile(column, &sample)).collect();

    let can_anchor = |profile: &&Profile| profile.agreement > SIGNIFICANT && profile.collision < FINE;
    let mut anchors: Vec<&Profile> = search.profiles.iter().filter(can_anchor).collect();
    anchors.sort_by(|a, b| {
        (b.hint.max(Hint::Number).cmp(&a.hint.max(Hint::Number))).then(b.agreement.total_cmp(&a.agreement))
    });
    anchors.truncate(MOST_ANCHORS);
    anchors.par_iter().find_map_first(|anchor| search.key_from(anchor))
}

/// A group for each row of the table. A row without a value in the first column of the key is a subject of its own.
pub(super) fn groups(rows: Labelled<'_>, key: &[usize]) -> Vec<u32> {
    Patterns::of(rows.rows(), |row| hash_key(rows, row, key)).groups(rows)
}

fn hash_key(rows: Labelled<'_>, row: usize, key: &[usize]) -> Option<u64> {
    let cells = key.iter().map(|&column| hash_cell(column, rows.value(row, column)));
    (!rows.value(row, key[0]).is_nan()).then(|| cells.fold(0, u64::wrapping_add))
}

impl Search<'_> {
    fn profile(&self, column: usize, sample: &[usize]) -> Profile {
        let cells = sample.iter().map(|&row| (self.rows.value(row, column), row));
        let mut cells: Vec<(f64, usize)> = cells.filter(|cell| !cell.0.is_nan()).collect();
        cells.sort_by(|a, b| a.0.total_cmp(&b.0));
        let pairs = |count: usize| (count * count.saturating_sub(1)) as f64;
        let equal_pairs: f64 = cells.chunk_by(|a, b| a.0 == b.0).map(|equal| pairs(equal.len())).sum();
        let repeats = cells.windows(2).filter(|pair| pair[0].0 == pair[1].0).map(|pair| [pair[0].1, pair[1].1]);
        let between = |low: usize| cells.get(low).map_or(0.0, |first| cells[cells.len() - 1 - low].0 - first.0);
        let kind = self.rows.x.schema().kind(column);
        Profile {
            column,
            hint: hint(&self.rows.x.name(column)),
            is_category: matches!(kind, Kind::Category { .. } | Kind::Text),
            is_code: *kind != Kind::Date && cells.iter().all(|cell| cell.0.fract() == 0.0),
            collision: equal_pairs / pairs(sample.len()).max(1.0),
            spread: [between(cells.len() / 10), between(0)].into_iter().find(|&spread| spread > 0.0).unwrap_or(1.0),
            agreement: self.chance.significance(self.chance.mean, &repeats.collect::<Vec<_>>()),
        }
    }

    /// The key of subjects that are equal in `anchor`, if there are any.
    fn key_from(&self, anchor: &Profile) -> Option<Vec<usize>> {
        // A long table is thinned by value, which keeps subjects whole.
        let highest =
            u64::MAX / (self.rows.rows() / ENOUGH_ROWS).clamp(1, (0.05 / anchor.collision) as usize + 1) as u64;
        let is_kept = |&row: &usize| hash_key(self.rows, row, &[anchor.column]).is_some_and(|hash| hash <= highest);
        let kept: Vec<usize> = (0..self.rows.rows()).filter(is_kept).take(4 * ENOUGH_ROWS).collect();
        let by = |key: &[usize]| Subjects::new(&kept, |row| hash_key(self.rows, row, key));

        let (mut key, mut subjects) = (vec![anchor.column], by(&[anchor.column]));
        if anchor.is_code && self.are_plain(anchor, &key, &subjects) {
            return Some(key);
        }
        // Each further column sheds more of the pairs that are equal by chance, until few of those are left.
        let (anchored, mut by_chance) = (subjects.equal_pairs, 1.0);
        while by_chance > 0.1 * subjects.equal_pairs / anchored {
            let excess = |profile: &Profile| {
                let equal = subjects.mean(|[a, b]| f64::from(self.distance(profile, a, b) == 0.0));
                (equal - profile.collision) / (1.0 - profile.collision)
            };
            let others =
                self.profiles.iter().filter(|profile| !key.contains(&profile.column) && profile.collision < 0.9);
            // Of the columns that are shared about as often, the finest sheds most.
            let scored = others.map(|profile| (excess(profile) * (1.0 - 0.5 * profile.collision), profile));
            let (best, next) = scored.max_by(|a, b| a.0.total_cmp(&b.0))?;
            if best < 0.02 || key.len() == MOST_KEY_COLUMNS {
                return None;
            }
            key.push(next.column);
            (subjects, by_chance) = (by(&key), by_chance * next.collision);
        }
        // Categories, or a few values that many rows share, make the cells of a design and no subjects.
        let finest = FINE.min(0.25 / subjects.size());
        let is_fine =
            |profile: &&Profile| key.contains(&profile.column) && !profile.is_category && profile.collision < finest;
        (self.profiles.iter().filter(is_fine).count() >= 2 && self.are_plain(anchor, &key, &subjects)).then_some(key)
    }

    /// The plainer the name, the less the rows have to show. Few and large groups are categories to learn from.
    fn are_plain(&self, anchor: &Profile, key: &[usize], subjects: &Subjects<'_>) -> bool {
        let hint = if key.len() == 1 { anchor.hint } else { Hint::None };
        // A few plain words under "subject" are more likely history and physics than people.
        let levels = self.rows.x.levels(anchor.column).unwrap_or_default();
        let are_words = anchor.is_category && !levels.iter().any(|level| level.contains(|c: char| c.is_ascii_digit()));
        let (least_subjects, most_rows_each) = match hint {
            Hint::Subject if are_words => (40, f64::INFINITY),
            Hint::Subject => (10, f64::INFINITY),
            Hint::Identifier => (20, 40.0),
            _ => (40, 20.0),
        };
        let (rows, count) = (subjects.rows.len(), subjects.count);
        let share = (rows - count) as f64 / rows as f64;
        if count < least_subjects || share < 0.05 || subjects.size() > most_rows_each || subjects.largest > rows / 5 {
            return false;
        }
        if hint == Hint::Subject {
            return true;
        }
        let is_far_below = |strangers: f64| self.chance.agree_beyond(strangers, &subjects.repeats, share);
        if !is_far_below(self.chance.mean) {
            return false;
        }
        let is_alike = |profile: &&Profile| {
            let apart = subjects.mean(|[a, b]| self.distance(profile, a, subjects.rows[(a + 31 * b) % rows]));
            subjects.mean(|[a, b]| self.distance(profile, a, b)) < 0.5 * apart
        };
        let described = |profile: &&Profile| profile.hint < Hint::Identifier;
        let alike: Vec<&Profile> = self.profiles.iter().filter(described).filter(is_alike).collect();
        // A postcode has an effect too, but its rows are no more alike than others.
        let resemble = alike.len() > 2.min(self.profiles.len() / 2).max(1);
        let is_measured = !anchor.is_category && hint < Hint::Number;
        (hint == Hint::Identifier || resemble)
            && (!is_measured || is_far_below(self.to_nearest_strangers(key, subjects, &[anchor])))
            && is_far_below(self.to_nearest_strangers(key, subjects, &alike))
    }

    /// The mean distance between the labels of a row and of the nearest row, in `columns`, of another subject.
    fn to_nearest_strangers(&self, key: &[usize], subjects: &Subjects<'_>, columns: &[&Profile]) -> f64 {
        let (rows, columns) = (subjects.rows, &columns[..columns.len().min(12)]);
        if columns.is_empty() {
            return self.chance.mean;
        }
        let place = |row: usize| {
            let values: Vec<f64> = columns.iter().map(|profile| self.rows.value(row, profile.column)).collect();
            (row, hash_key(self.rows, row, key), values)
        };
        let mut strangers: Vec<_> = spread(rows.len().min(STRANGERS), rows.len()).map(|at| place(rows[at])).collect();
        // On a tie the first is taken, which must not be a neighbour in the file.
        strangers.sort_by_key(|stranger| stranger.1);
        let probes = spread(subjects.repeats.len().min(PROBES), subjects.repeats.len());
        let to_nearest = |at: usize| {
            let (row, subject, own) = place(subjects.repeats[at][1]);
            let distance = |other: &[f64]| -> f64 {
                columns
                    .iter()
                    .zip(own.iter().zip(other))
                    .map(|(profile, (&a, &b))| profile.distance(a, b).powi(2))
                    .sum()
            };
            let others = strangers.iter().filter(|other| other.1 != subject).map(|other| (distance(&other.2), other.0));
            others.min_by(|a, b| a.0.total_cmp(&b.0)).map(|(_, other)| [row, other])
        };
        self.chance.mean_distance(&probes.filter_map(to_nearest).collect::<Vec<_>>())
    }

    fn distance(&self, profile: &Profile, a: usize, b: usize) -> f64 {
        profile.distance(self.rows.value(a, profile.column), self.rows.value(b, profile.column))
    }
}

impl Profile {
    /// From 0 for equal values to 1.
    fn distance(&self, a: f64, b: f64) -> f64 {
        if self.is_category { f64::from(a != b) } else { ((a - b).abs() / self.spread).min(1.0) }
    }
}

/// Some rows, grouped by a key.
struct Subjects<'a> {
    rows: &'a [usize],
    count: usize,
    largest: usize,
    /// The pairs of rows that share a subject.
    equal_pairs: f64,
    /// Each row with the one before it of its subject.
    repeats: Vec<[usize; 2]>,
}

impl<'a> Subjects<'a> {
    fn new(rows: &'a [usize], hash: impl Fn(usize) -> Option<u64> + Sync) -> Self {
        let patterns = Patterns::of(rows.len(), |at| hash(rows[at]));
        let sizes = patterns.iter().map(|equal| equal.len());
        Self {
            rows,
            count: sizes.clone().count(),
            largest: sizes.clone().max().unwrap_or(0),
            equal_pairs: sizes.map(|size| (size * (size - 1) / 2) as f64).sum(),
            repeats: patterns.repeats().map(|pair| pair.map(|at| rows[at])).collect(),
        }
    }

    /// The rows of a subject as a row sees it, so that a common default value shows as the large group that it is.
    fn size(&self) -> f64 {
        2.0 * self.equal_pairs / self.repeats.len().max(1) as f64
    }

    fn mean(&self, of: impl Fn([usize; 2]) -> f64) -> f64 {
        let count = self.repeats.len().min(ENOUGH_PAIRS);
        spread(count, self.repeats.len()).map(|at| of(self.repeats[at])).sum::<f64>() / count.max(1) as f64
    }
}
