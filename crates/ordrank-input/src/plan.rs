//! Decides which column of a file goes where.

use ordrank::text::{counted, listing, parse_number};
use ordrank::{Context, Error, Kind, Message, MissingCodes, Result, Scale, Schema};

use crate::cells::{ColumnBuilder, Role};
use crate::formats::LABEL;
use crate::header::{Header, Storage, Usage};
use crate::sink::{Sink, Sinks};
use crate::sparse::{Mapping, SparseRows};

/// What each column is for.
#[derive(Clone, Debug, Default)]
pub struct Roles {
    /// The column of labels. A LIBSVM file needs none.
    pub target: Option<String>,
    /// The scale, if the user gave it.
    pub order: Option<Scale>,
    /// The features; if empty, every column without another role.
    pub features: Vec<String>,
    /// Columns that are not features.
    pub ignore: Vec<String>,
    /// Features that hold categories, whatever they look like.
    pub categorical: Vec<String>,
    /// Features that hold free text, whatever they look like.
    pub text: Vec<String>,
    /// Features that hold ordered categories, each with its levels, lowest first.
    pub ordered: Vec<(String, Vec<String>)>,
    /// Features that identify users or items.
    pub identifiers: Vec<String>,
    /// The column of row weights.
    pub weight: Option<String>,
    /// The column of how many cases each row stands for.
    pub count: Option<String>,
    /// The column of each row's time. It is a feature too, unless it is ignored.
    pub time: Option<String>,
    /// The columns of each row's own costs, in the order of the scale.
    pub cost_columns: Vec<String>,
    /// The column whose equal values stay in one fold.
    pub group: Option<String>,
    /// Whether rows without a label are skipped.
    pub drop_unlabelled: bool,
    /// Whether the table is taken as it is; see [`Dataset::without_detection`](ordrank::Dataset::without_detection).
    pub no_detect: bool,
}

/// The sinks of one reading: first the columns with a role of their own, and then the features.
pub(crate) struct Plan<'a> {
    header: &'a Header,
    pub(crate) sinks: Sinks,
    /// The file's columns that are not features.
    taken: Vec<bool>,
}

impl<'a> Plan<'a> {
    pub(crate) fn new(header: &'a Header) -> Self {
        Self { header, sinks: Sinks::default(), taken: vec![false; header.columns.len()] }
    }

    /// Adds the target, the time, the weight, the count, the group and the costs, in this order. Returns the target's column.
    pub(crate) fn add_roles(&mut self, roles: &Roles) -> Result<usize> {
        let header = self.header;
        let target = match (&roles.target, header.storage) {
            (_, Storage::Indexed { .. }) if !header.names.has(LABEL) => {
                return Err(Error::input("its lines have no labels"));
            }
            (_, Storage::Indexed { .. }) => header.find(LABEL)?,
            (Some(name), _) => header.find(name)?,
            (None, _) => {
                let problem = Message::new("name the column to predict with ").setting("target");
                return Err(Error::input(problem.text(format!(
                    "; the columns are {}",
                    listing(header.columns.iter().map(|heading| &heading.name))
                ))));
            }
        };
        let mut levels = roles.order.as_ref().map_or_else(Vec::new, |order| order.labels().to_vec());
        if let Some(Kind::Category { levels: declared }) = &header.columns[target].kind {
            levels.extend_from_slice(declared);
        }
        levels.extend(header.columns[target].order.iter().flatten().cloned());
        self.sinks.target = Some(target);
        let is_label = |word: &&String| roles.order.as_ref().is_some_and(|order| order.rank_of(word).is_some());
        let missing = MissingCodes::default().with(header.missing.words().iter().filter(|word| !is_label(word)));
        self.add_role(target, Kind::Category { levels }, &missing);
        if let Some(name) = &roles.time {
            let builder = self.builder(header.find(name)?, Role::Named);
            self.sinks.columns.push((header.find(name)?, Sink::Column(builder)));
        }
        let numbers = |name| (name, Kind::Number);
        let group = roles.group.iter().map(|name| (name, Kind::Category { levels: Vec::new() }));
        for (name, kind) in roles
            .weight
            .iter()
            .chain(&roles.count)
            .map(numbers)
            .chain(group)
            .chain(roles.cost_columns.iter().map(numbers))
        {
            self.add_role(header.find(name)?, kind, &MissingCodes::default());
        }
        Ok(target)
    }

    fn add_role(&mut self, column: usize, kind: Kind, missing: &MissingCodes) {
        self.taken[column] = true;
        let builder = ColumnBuilder::of_kind(&self.header.columns[column].name, &kind, &self.header.conventions);
        self.add(column, builder.with_missing(missing), kind);
    }

    fn add(&mut self, column: usize, builder: ColumnBuilder, kind: Kind) {
        self.sinks.columns.push((column, Sink::Column(builder)));
        if let Kind::Category { levels } = kind {
            self.sinks.levels.push((column, levels));
        }
    }

    pub(crate) fn add_kept(&mut self, column: usize) {
        self.taken[column] = true;
        self.sinks.columns.push((column, Sink::Text(Vec::new())));
    }

    /// Adds the features to train on.
    pub(crate) fn add_inferred(&mut self, roles: &Roles, target: usize, cx: &Context) -> Result<()> {
        let header = self.header;
        if let Storage::Indexed { first } = header.storage {
            let lists = [&roles.features, &roles.ignore, &roles.categorical, &roles.text].map(Vec::len);
            let mut lengths = ["features", "ignore", "categorical", "text"]
                .into_iter()
                .zip(lists)
                .chain([("ordered", roles.ordered.len())]);
            if let Some((setting, _)) = lengths.find(|&(_, length)| length > 0) {
                let problem = " needs named columns, which a LIBSVM file does not have; use a CSV file";
                return Err(Error::input(Message::new("").setting(setting).text(problem)));
            }
            self.sinks.sparse = Some(SparseRows::new(Mapping::Indexed { first, width: None, rows_beyond: 0 }));
            return Ok(());
        }
        let features = self.choose_features(roles, target, cx)?;
        let is_numeric = |&(column, role): &(usize, Role)| {
            matches!(role, Role::Inferred | Role::Named) && self.can_be_sparse(column)
        };
        if header.storage == Storage::Sparse && features.iter().all(is_numeric) {
            self.add_sparse(features.iter().map(|&(column, _)| (column, header.columns[column].name.clone())));
            return Ok(());
        }
        for (column, role) in features {
            let heading = &header.columns[column];
            let is_declared =
                matches!(role, Role::Inferred | Role::Named) && matches!(heading.kind, Some(Kind::Category { .. }));
            let given = roles.ordered.iter().find(|(name, _)| header.find(name).ok() == Some(column));
            let builder = match given.map(|(_, order)| order).or(heading.order.as_ref().filter(|_| is_declared)) {
                Some(order) => self.builder(column, role).ordered(order.clone()),
                None => self.builder(column, role),
            };
            self.sinks.columns.push((column, Sink::Column(builder)));
        }
        Ok(())
    }

    /// A builder that infers the kind of a column, unless the file declares it.
    fn builder(&self, column: usize, role: Role) -> ColumnBuilder {
        let (header, heading) = (self.header, &self.header.columns[column]);
        let builder = match &heading.kind {
            _ if role == Role::Text => ColumnBuilder::new(&heading.name, role, &header.conventions),
            Some(Kind::Category { .. }) if role != Role::Identifiers => {
                ColumnBuilder::new(&heading.name, Role::Declared, &header.conventions)
            }
            Some(kind) if !role.is_categorical() => ColumnBuilder::of_kind(&heading.name, kind, &header.conventions),
            _ => ColumnBuilder::new(&heading.name, role, &header.conventions),
        };
        builder.with_missing(&header.missing).in_zone(heading.zone.clone())
    }

    fn choose_features(&mut self, roles: &Roles, target: usize, cx: &Context) -> Result<Vec<(usize, Role)>> {
        let header = self.header;
        let mut said = vec![Role::Inferred; header.columns.len()];
        let listed = roles.features.iter().map(|name| header.find(name)).collect::<Result<Vec<_>>>()?;
        listed.iter().for_each(|&column| said[column] = Role::Named);
        if said[target] == Role::Named {
            let problem =
                format!("the target {:?} cannot be a feature too; take it out of ", header.columns[target].name);
            return Err(Error::input(Message::new(problem).setting("features")));
        }
        for name in roles.categorical.iter().chain(roles.ordered.iter().map(|(name, _)| name)) {
            said[header.find(name)?] = Role::Categorical;
        }
        for name in &roles.text {
            if std::mem::replace(&mut said[header.find(name)?], Role::Text) == Role::Categorical {
                let problem =
                    Message::new(format!("column {name:?} cannot hold both categories and free text; take it out of "));
                return Err(Error::input(problem.setting("text")));
            }
        }
        for name in &roles.identifiers {
            said[header.find(name)?] = Role::Identifiers;
        }
        let mut ignored = vec![false; said.len()];
        for name in &roles.ignore {
            header
                .names
                .find_all(name)
                .map_err(|error| header.explained(name, error))?
                .into_iter()
                .for_each(|column| ignored[column] = true);
        }
        let is_default = |&column: &usize| {
            let heading = &header.columns[column];
            // A learner's identifier column may also be what groups the rows.
            let is_group = roles.group.as_ref().is_some_and(|name| header.find(name).ok() == Some(column));
            match heading.usage {
                _ if ignored[column] => false,
                _ if said[column].is_categorical() => !self.taken[column] || is_group,
                _ if self.taken[column] => false,
                Usage::Aside(what) => {
                    cx.note(format!("column {:?} is {what}, and is left out", heading.name));
                    false
                }
                Usage::Padding => false,
                Usage::Feature => {
                    if heading.is_unnamed && header.is_written {
                        cx.note(format!("column {} has no name, and is read as {:?}", column + 1, heading.name));
                    }
                    true
                }
            }
        };
        let features: Vec<usize> = if listed.is_empty() {
            (0..said.len()).filter(is_default).collect()
        } else {
            listed.into_iter().filter(|&column| !ignored[column]).collect()
        };
        // Two columns of one name are refused before the file is read, not after.
        features.into_iter().map(|column| Ok((header.find(&header.columns[column].name)?, said[column]))).collect()
    }

    /// Adds the features of a model.
    pub(crate) fn add_like(&mut self, schema: &Schema, cx: &Context) -> Result<()> {
        let header = self.header;
        if let Storage::Indexed { first } = header.storage {
            if let Some(column) = (0..schema.fields().len()).find(|&column| schema.levels(column).is_some()) {
                let name = schema.name(column);
                return Err(Error::input(format!(
                    "the model needs the categories {name:?}, which a LIBSVM file cannot hold"
                )));
            }
            let (first, width) = (first.or(schema.first_index()), Some(schema.width()));
            self.sinks.sparse = Some(SparseRows::new(Mapping::Indexed { first, width, rows_beyond: 0 }));
            return Ok(());
        }
        let sources = self.sources(schema, cx)?;
        let is_numeric =
            |(place, &column): (usize, &usize)| *schema.kind(place) == Kind::Number && self.can_be_sparse(column);
        if header.storage == Storage::Sparse && sources.iter().enumerate().all(is_numeric) {
            self.add_sparse(
                sources.iter().enumerate().map(|(place, &column)| (column, schema.name(place).into_owned())),
            );
            return Ok(());
        }
        for (place, column) in sources.into_iter().enumerate() {
            let field = schema.field(place);
            let builder = ColumnBuilder::like(&field, &header.conventions).with_missing(&header.missing);
            self.add(column, builder.in_zone(header.columns[column].zone.clone()), field.kind);
        }
        Ok(())
    }

    /// The file's column for each of the model's: by name, or by position where one side has no names.
    fn sources(&self, schema: &Schema, cx: &Context) -> Result<Vec<usize>> {
        let (header, width) = (self.header, schema.width());
        let lacking = (0..width).map(|place| schema.name(place)).find(|name| !header.names.has(name));
        let is_named = !schema.fields().is_empty();
        if !header.is_written || (!is_named && lacking.is_some()) {
            let real = || (0..header.columns.len()).filter(|&column| header.columns[column].usage == Usage::Feature);
            let free: Vec<usize> = real().filter(|&column| !self.taken[column]).collect();
            // Made-up names shift when the target is left out, so a count that fits is better evidence than they are.
            let fitting = [real().collect(), free].into_iter().find(|columns: &Vec<usize>| columns.len() == width);
            if let Some(columns) = fitting {
                cx.note("the columns are matched to the model's by position, as one side has no names");
                return Ok(columns);
            }
            if !is_named {
                return Err(Error::input(format!(
                    "the model was trained on {} without names, but this file has {}; give it just those, in order",
                    counted(width, "column"),
                    real().count()
                )));
            }
        }
        let located = header.names.locate(&Vec::from_iter((0..width).map(|place| schema.name(place))), "this file");
        located.map_err(|error| if let Some(name) = lacking { header.explained(&name, error) } else { error })
    }

    fn can_be_sparse(&self, column: usize) -> bool {
        match &self.header.columns[column].kind {
            Some(Kind::Category { levels }) => levels == &["0", "1"],
            kind => *kind == Some(Kind::Number),
        }
    }

    fn add_sparse(&mut self, features: impl Iterator<Item = (usize, String)>) {
        let (mut places, mut names) = (vec![None; self.header.columns.len()], Vec::new());
        for (column, name) in features {
            places[column] = Some(names.len() as u32);
            names.push(name);
        }
        self.sinks.sparse = Some(SparseRows::new(Mapping::Named { places, names }));
    }
}

/// The order that the file declares for a column, without the labels that the user calls missing.
pub(crate) fn declared_order(header: &Header, column: usize, cx: &Context) -> Result<Option<Scale>> {
    let heading = &header.columns[column];
    let Some(order) = &heading.order else { return Ok(None) };
    let kept = Vec::from_iter((0..order.len()).filter(|&rank| !header.missing.has(&order[rank])));
    let labels = Vec::from_iter(kept.iter().map(|&rank| &order[rank]));
    let codes = Vec::from_iter(kept.iter().filter_map(|&rank| heading.codes.get(rank).copied()));
    if let Some(stray) = stray_code(&codes) {
        let found = format!(
            "the label {:?} of {:?} has the code {}, apart from the others; if it means no answer, skip its rows with ",
            labels[stray], heading.name, codes[stray]
        );
        let skip = Message::new(found).setting_to("missing", [labels[stray]]).text(" and ").setting("drop_unlabelled");
        return Err(Error::input(skip.text(", or else confirm ").setting_to("order", labels)));
    }
    let numbers = labels.iter().map(|label| parse_number(label)).collect::<Option<Vec<_>>>();
    let scale = Scale::new(&labels).ok();
    if scale.is_some() && !numbers.is_some_and(|numbers| numbers.is_sorted()) {
        let found =
            format!("the labels are in the file's order, lowest first: {}; to change it, use ", listing(labels));
        cx.note(Message::new(found).setting("order"));
    }
    Ok(scale)
}

/// Where a code such as -1 or 9 stands beside a run of 1 to 5, as surveys code "don't know".
fn stray_code(codes: &[f64]) -> Option<usize> {
    let steps = || codes.windows(2).map(|pair| pair[1] - pair[0]);
    let gap = steps().zip(codes).position(|(step, &below)| step >= 3.0 || (step >= 2.0 && below < 0.0))?;
    (steps().filter(|&step| step == 1.0).count() * 2 >= codes.len() - 1).then_some(if codes[gap] < 0.0 {
        gap
    } else {
        gap + 1
    })
}
