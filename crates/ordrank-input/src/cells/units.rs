//! The currencies and units that may stand beside a number.

const CURRENCY_SIGNS: &str = "$€£¥₹₩₽₺₪₫₴₦฿¢￥";
const CURRENCIES: &[&str] = &[
    "US$", "R$", "A$", "C$", "HK$", "NZ$", "USD", "EUR", "GBP", "CHF", "JPY", "CNY", "INR", "CAD", "AUD", "SEK", "NOK",
    "DKK", "PLN", "CZK", "BRL", "kr", "kr.", "zł", "Kč", "Ft", "Rs", "Rs.", "円", "元", "원", "MX$", "S$", "NT$",
    "MXN", "RUB", "руб", "руб.", "грн", "TL", "TRY", "Rp", "IDR", "RM", "ZAR", "KRW", "HUF", "RON", "lei", "AED",
    "SGD", "HKD", "NZD",
];
/// A closed list, because `6o` is a typo and `5 k` is not 5.
const UNITS: &[&str] = &[
    "%", "°", "°C", "°F", "℃", "mg", "g", "kg", "t", "oz", "lb", "lbs", "µm", "mm", "cm", "m", "km", "in", "ft", "mi",
    "m²", "m2", "sqft", "ha", "ml", "mL", "l", "L", "cc", "ms", "s", "sec", "min", "h", "days", "weeks", "months",
    "years", "km/h", "mph", "m/s", "W", "kW", "kWh", "hp", "V", "Hz", "kcal", "mmHg", "bpm", "ppm", "KB", "MB", "GB",
    "pcs", "mg/dL", "g/dL", "mg/L", "g/L", "mmol/L", "kg/m²", "hPa", "bar", "psi", "dB", "rpm",
];
/// Other spellings of one unit, each with the usual one.
const SYNONYMS: &[(&str, &str)] = &[
    ("day", "days"),
    ("week", "weeks"),
    ("month", "months"),
    ("year", "years"),
    ("yr", "years"),
    ("yrs", "years"),
    ("hr", "h"),
    ("hrs", "h"),
    ("mins", "min"),
    ("secs", "s"),
    ("hour", "h"),
    ("hours", "h"),
    ("minute", "min"),
    ("minutes", "min"),
    ("second", "s"),
    ("seconds", "s"),
    ("sec", "s"),
    ("lbs", "lb"),
    ("kgs", "kg"),
    ("mL", "ml"),
    ("L", "l"),
    ("m2", "m²"),
    ("℃", "°C"),
    ("EUR", "€"),
    ("GBP", "£"),
    ("US$", "USD"),
];

/// Whether `text` is a currency, a percent sign or a common unit.
pub(crate) fn is_unit(text: &str) -> bool {
    is_currency(text) || UNITS.contains(&text)
}

pub(super) fn is_currency(text: &str) -> bool {
    (text.chars().count() == 1 && CURRENCY_SIGNS.contains(text)) || CURRENCIES.contains(&text)
}

/// The usual spelling of a unit, such as `kg` for `Kg` and `days` for `day`.
pub(super) fn usual_unit(text: &str) -> Option<&str> {
    // Case tells milli from mega, and bits from bytes.
    let needs_case =
        |unit: &str| unit.len() == 1 || (unit.len() == 2 && (unit.starts_with('m') || unit.ends_with('B')));
    let spells = |unit: &str| unit == text || (unit.eq_ignore_ascii_case(text) && !needs_case(unit));
    let synonym = SYNONYMS.iter().find(|pair| spells(pair.0)).map(|pair| pair.1);
    synonym.or_else(|| is_unit(text).then_some(text)).or_else(|| UNITS.iter().copied().find(|unit| spells(unit)))
}
