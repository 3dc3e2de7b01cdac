//! Which columns name the user and the item, and the other columns as plain numbers.

use serde::{Deserialize, Serialize};

use crate::error::intact;
use crate::params::Params;
use crate::table::Schema;
use crate::transform::Output;
use crate::{Encoder, Error, Extended, Message, Result, Row};

/// A standardised number counts as no further out than this, so that one stray value cannot swamp a user's factors.
const FARTHEST: f64 = 10.0;

/// A column of identifiers.
#[derive(Clone, Copy, Default, Serialize, Deserialize)]
pub(super) struct Identifiers {
    pub column: usize,
    /// The number of known ones, which is also the code of any other.
    pub known: usize,
}

impl Identifiers {
    fn named_by(parameter: &'static str, params: &Params, schema: &Schema) -> Result<Self> {
        if !params.is_set(parameter) {
            let columns = crate::message::listing(schema.fields().iter().map(|field| &field.name));
            let problem =
                Message::new("the factor learner needs the columns of the user and the item; name them with ");
            let among = if columns.is_empty() { columns } else { format!(", from {columns}") };
            return Err(Error::input(problem.setting("user").text(" and ").setting("item").text(among)));
        }
        let name = params.text(parameter);
        let column = schema.find(name)?;
        let levels = schema.levels(column).ok_or_else(|| {
            let problem = format!(" names the column {name:?}, which holds numbers; give it as categories");
            Error::input(Message::new("").setting(parameter).text(problem))
        })?;
        Ok(Self { column, known: levels.len() })
    }

    #[inline]
    pub fn code(&self, row: Row<'_>) -> usize {
        let value = row.get(self.column);
        if value >= 0.0 { (value as u32 as usize).min(self.known) } else { self.known }
    }
}

#[derive(Clone, Serialize, Deserialize)]
pub(super) struct Columns {
    pub user: Identifiers,
    pub item: Identifiers,
    /// `None` if there are no other columns.
    encoder: Option<Encoder>,
    /// The rising columns of numbers that are scaled but not centred, as their mean is within one standard deviation
    /// of zero already. Their zeros, such as the genres that a film lacks, then take no time.
    uncentred: Vec<usize>,
    #[serde(skip)]
    pub others: Vec<Other>,
    /// The number of inputs that the other columns become.
    #[serde(skip)]
    pub inputs: usize,
}

/// A column that is neither the user nor the item.
#[derive(Clone, Copy)]
pub(super) struct Other {
    pub column: usize,
    /// The encoder's outputs before it that belong to identifiers, and so are no inputs.
    skipped: usize,
    uncentred: bool,
}

impl Columns {
    pub fn new(examples: &Extended<'_>, params: &Params) -> Result<Self> {
        let schema = examples.features().schema();
        let user = Identifiers::named_by("user", params, schema)?;
        let item = Identifiers::named_by("item", params, schema)?;
        if user.column == item.column {
            let both = Message::new("").setting("user").text(" and ").setting("item");
            return Err(Error::input(both.text(" name the same column; give each its own")));
        }
        let encoder = (schema.width() > 2).then(|| Encoder::standardizing(examples));
        let near_zero = |(column, output)| match output {
            Output::Number { mean, spread, .. } if mean.abs() < spread => Some(column),
            _ => None,
        };
        let uncentred = encoder.iter().flat_map(Encoder::outputs).filter_map(near_zero).collect();
        let mut columns = Self { user, item, encoder, uncentred, others: Vec::new(), inputs: 0 };
        columns.number_inputs();
        Ok(columns)
    }

    /// Checks what was loaded, and works out what is not saved.
    pub fn restore(&mut self, schema: &Schema) -> Result<()> {
        let fits = |ids: Identifiers| schema.levels(ids.column).is_some_and(|levels| levels.len() == ids.known);
        let sound = fits(self.user) && fits(self.item) && self.user.column != self.item.column;
        intact(sound && self.encoder.is_some() == (schema.width() > 2), "its users and items do not fit its columns")?;
        self.encoder.iter().try_for_each(|encoder| encoder.validate(schema))?;
        self.number_inputs();
        Ok(())
    }

    /// Takes in the users and the items that `schema` has gained.
    pub fn add_levels(&mut self, schema: &Schema) {
        for ids in [&mut self.user, &mut self.item] {
            let known = std::mem::replace(&mut ids.known, schema.levels(ids.column).map_or(0, <[String]>::len));
            // The encoder has an output even for a column without levels.
            let outputs = ids.known.max(1) - known.max(1);
            self.others.iter_mut().filter(|other| other.column > ids.column).for_each(|other| other.skipped += outputs);
        }
        self.encoder.iter_mut().for_each(|encoder| drop(encoder.add_levels(schema)));
    }

    fn number_inputs(&mut self) {
        for (output, (column, _)) in self.encoder.iter().flat_map(Encoder::outputs).enumerate() {
            if column != self.user.column && column != self.item.column {
                if self.others.last().is_none_or(|last| last.column != column) {
                    let uncentred = self.uncentred.binary_search(&column).is_ok();
                    self.others.push(Other { column, skipped: output - self.inputs, uncentred });
                }
                self.inputs += 1;
            }
        }
    }

    /// Calls `entry` with the inputs that some of the other columns give in this row.
    #[inline]
    pub fn encode(&self, row: Row<'_>, others: &[Other], mut entry: impl FnMut(usize, f32)) {
        let Some(encoder) = &self.encoder else { return };
        for other in others {
            let value = row.get(other.column);
            if other.uncentred && value == 0.0 {
                continue;
            }
            encoder.encode_value(other.column, value, !other.uncentred, |output, value| {
                entry(output - other.skipped, value.clamp(-FARTHEST, FARTHEST) as f32);
            });
        }
    }
}
