//! Learns new users, new items and further ratings against the rest of a model.
//!
//! It works on copies of those that the ratings name, so its time does not grow with the model, and an error changes nothing.

use rayon::prelude::*;

use super::choices::Choices;
use super::columns::Other;
use super::fold_in::{Evidence, Ratings};
use super::model::{FactorModel, LARGEST, appeal};
use crate::model::Online;
use crate::numeric::vectors::add_scaled;
use crate::table::Schema;
use crate::{Context, Error, Extended, Result};

/// New users and new items rest on each other, so they are fitted in turn this often.
const TURNS: usize = 3;
/// Up to this many rows take less time than starting threads.
const FEW_ROWS: usize = 512;

/// The users, or the items, that a batch names.
struct Party {
    members: Vec<Member>,
    /// For each row, the position of its member.
    of_rows: Vec<u32>,
}

struct Member {
    /// `None` for all that are missing.
    code: Option<usize>,
    /// Its row in the model's tables, which for a new one is that of the unknown.
    place: usize,
    /// Whether the batch may change it.
    is_free: bool,
    rows: Vec<usize>,
    /// The weight of its earlier ratings, and of those with the batch.
    earlier: f32,
    ratings: f32,
    before: Vec<f32>,
    after: Vec<f32>,
    choice_factors: Vec<f32>,
}

impl Party {
    /// `table` and `ratings` are the model's for this side, and `choices` its choice factors, which may be none.
    fn new(examples: &Extended<'_>, column: usize, revise: bool, [table, ratings, choices]: [&[f32]; 3]) -> Self {
        let code =
            |row: usize| Some(examples.features().row(row).get(column)).filter(|v| *v >= 0.0).map(|v| v as usize);
        let mut rows: Vec<usize> = (0..examples.rows()).collect();
        rows.sort_by_cached_key(|&row| code(row));
        let (known, mut of_rows) = (ratings.len() - 1, vec![0; rows.len()]);
        let member = |(rows, at): (&[usize], u32)| {
            rows.iter().for_each(|&row| of_rows[row] = at);
            let code = code(rows[0]);
            let place = code.map_or(known, |code| code.min(known));
            let own =
                |table: &[f32]| table[place * (table.len() / (known + 1))..][..table.len() / (known + 1)].to_vec();
            let (earlier, weight) = (ratings[place], rows.iter().map(|&row| examples.weight(row)).sum::<f64>() as f32);
            // One whose training rows all had no weight is as good as new.
            let is_free = code.is_some() && (revise || earlier == 0.0);
            let (before, after, choice_factors, rows) = (own(table), own(table), own(choices), rows.to_vec());
            Member { code, place, is_free, rows, earlier, ratings: earlier + weight, before, after, choice_factors }
        };
        let members = rows.chunk_by(|&a, &b| code(a) == code(b)).zip(0..).map(member).collect();
        Self { members, of_rows }
    }

    fn of(&self, row: usize) -> &Member {
        &self.members[self.of_rows[row] as usize]
    }

    fn free(&self) -> impl Iterator<Item = (usize, &Member)> {
        self.members.iter().filter(|member| member.is_free).filter_map(|member| Some((member.code?, member)))
    }

    fn each_free(&mut self, cx: &Context, change: impl Fn(&mut Member) + Sync) -> Result<()> {
        let change = |member: &mut Member| {
            cx.check().map(|()| {
                if member.is_free {
                    change(member)
                }
            })
        };
        match self.of_rows.len() {
            0..=FEW_ROWS => self.members.iter_mut().try_for_each(change),
            _ => self.members.par_iter_mut().try_for_each(change),
        }
    }
}

impl Online for FactorModel {
    fn weight_units(&self) -> [f64; 2] {
        self.evidence.as_ref().map_or([1.0; 2], |evidence| evidence.weight_units)
    }

    fn open_columns(&self, _: &Schema) -> Vec<(usize, usize)> {
        [self.columns.user, self.columns.item].map(|ids| (ids.column, usize::MAX)).to_vec()
    }

    fn reserve(&mut self) {
        self.tables().for_each(|(_, table)| drop(table.try_reserve_exact(table.len() / 8)));
    }

    fn learn(&mut self, examples: &Extended<'_>, revise_items: bool, cx: &Context) -> Result<Option<Vec<f64>>> {
        let Some(evidence) = &self.evidence else { return Ok(None) };
        let fit = || self.fit_parties(evidence, examples, revise_items, cx);
        let [users, items] = if examples.rows() <= FEW_ROWS { fit() } else { cx.run(fit) }?;
        let is_sound = |(_, member): (usize, &Member)| {
            member.ratings < f32::MAX && member.after.iter().chain(&member.choice_factors).all(|x| x.abs() < LARGEST)
        };
        if !users.free().chain(items.free()).all(is_sound) {
            return Err(Error::input("these rows leave the model no finite answers; check their weights and costs"));
        }
        self.make_room(examples.features().schema());
        self.update_catalogue(examples, &users, &items);
        self.take_over(&users, &items);
        Ok(None)
    }
}

impl FactorModel {
    fn fit_parties(
        &self,
        evidence: &Evidence,
        examples: &Extended<'_>,
        revise: bool,
        cx: &Context,
    ) -> Result<[Party; 2]> {
        let choices = self.choices.as_ref().map_or([&[][..]; 2], |choices| [&choices.users, &choices.items]);
        let of_users = [&self.users[..], &evidence.users.ratings, choices[0]];
        let of_items = [&self.items[..], &evidence.items.ratings, choices[1]];
        let mut users = Party::new(examples, self.columns.user.column, true, of_users);
        let mut items = Party::new(examples, self.columns.item.column, revise, of_items);
        if let Some(choices) = &self.choices {
            add_choices(choices, &mut users, &mut items, cx)?;
        }
        let with_inputs = |row: usize, mut item: Vec<f32>| {
            self.add_inputs(examples.features().row(row), &self.columns.others, &mut item);
            item
        };
        for turn in 0..if items.free().next().is_some() { TURNS } else { 1 } {
            if turn > 0 {
                items.each_free(cx, |item| {
                    let mut ratings = Ratings::new(examples, self.factors);
                    for &row in &item.rows {
                        let user = &users.of(row).after;
                        ratings.add_by_user(row, user, appeal(user, &with_inputs(row, vec![0.0; 1 + self.factors])));
                    }
                    item.after = evidence.fold_in(&evidence.items, &item.before, item.earlier, &ratings, 1.0);
                })?;
            }
            users.each_free(cx, |user| {
                let mut ratings = Ratings::new(examples, self.factors);
                for &row in &user.rows {
                    ratings.add_of_item(row, &with_inputs(row, items.of(row).after.clone()), 0.0);
                }
                user.after = evidence.fold_in(&evidence.users, &user.before, user.earlier, &ratings, 1.0);
            })?;
        }
        Ok([users, items])
    }

    /// Gives each new level a copy of the unknown one's rows, which stay last.
    fn make_room(&mut self, schema: &Schema) {
        let known = [self.columns.user.known, self.columns.item.known];
        self.columns.add_levels(schema);
        let added = [self.columns.user.known - known[0], self.columns.item.known - known[1]];
        for (side, table) in self.tables() {
            let unknown = table.len() / (known[side] + 1) * known[side]..table.len();
            (0..added[side]).for_each(|_| table.extend_from_within(unknown.clone()));
        }
    }

    /// Each table that has a row for every user (side 0) or every item (side 1).
    fn tables(&mut self) -> impl Iterator<Item = (usize, &mut Vec<f32>)> {
        let mut tables = vec![[&mut self.users, &mut self.items]];
        tables.extend(self.evidence.as_mut().map(|all| [&mut all.users.ratings, &mut all.items.ratings]));
        tables.extend(self.choices.as_mut().map(|all| [&mut all.users, &mut all.items]));
        tables.extend(self.catalogue.as_mut().map(|all| [&mut all.habits, &mut all.items]));
        tables.into_iter().flat_map(|pair| pair.into_iter().enumerate())
    }

    /// Before the model has taken over the parties.
    fn update_catalogue(&mut self, examples: &Extended<'_>, users: &Party, items: &Party) {
        let Some(mut catalogue) = self.catalogue.take() else { return };
        let (of_items, of_rows): (Vec<Other>, Vec<Other>) =
            self.columns.others.iter().partition(|other| catalogue.item_columns.contains(&other.column));
        let (width, row_of) = (1 + self.factors, |row: usize| examples.features().row(row));
        for (code, item) in items.free() {
            let listed = &mut catalogue.items[code * width..][..width];
            if item.earlier == 0.0 {
                listed.copy_from_slice(&item.after);
                for &row in &item.rows {
                    let mut effect = vec![0.0; width];
                    self.add_inputs(row_of(row), &of_items, &mut effect);
                    add_scaled(listed, examples.weight(row) as f32 / item.ratings.max(f32::MIN_POSITIVE), &effect);
                }
            } else {
                add_scaled(listed, -1.0, &item.before);
                add_scaled(listed, 1.0, &item.after);
            }
        }
        for (code, user) in users.free() {
            let effect = |&row: &usize| {
                let mut effect = vec![0.0; width];
                self.add_inputs(row_of(row), &of_rows, &mut effect);
                examples.weight(row) * f64::from(appeal(&user.after, &effect))
            };
            let sum = f64::from(user.earlier * catalogue.habits[code]) + user.rows.iter().map(effect).sum::<f64>();
            catalogue.habits[code] = (sum / f64::from(user.ratings.max(f32::MIN_POSITIVE))) as f32;
        }
        self.catalogue = Some(catalogue);
    }

    fn take_over(&mut self, users: &Party, items: &Party) {
        let write = |party: &Party, table: &mut [f32], of: fn(&Member) -> &[f32]| {
            for (code, values) in party.free().map(|(code, member)| (code, of(member))) {
                table[code * values.len()..][..values.len()].copy_from_slice(values);
            }
        };
        write(users, &mut self.users, |user| &user.after);
        write(items, &mut self.items, |item| &item.after);
        if let Some(evidence) = &mut self.evidence {
            write(users, &mut evidence.users.ratings, |user| std::slice::from_ref(&user.ratings));
            write(items, &mut evidence.items.ratings, |item| std::slice::from_ref(&item.ratings));
        }
        if let Some(choices) = &mut self.choices {
            write(users, &mut choices.users, |user| &user.choice_factors);
            write(items, &mut choices.items, |item| &item.choice_factors);
        }
    }
}

/// Adds the batch to the choice factors, and starts each new item from what its raters say of it.
fn add_choices(choices: &Choices, users: &mut Party, items: &mut Party, cx: &Context) -> Result<()> {
    users.each_free(cx, |user| {
        user.rows.iter().for_each(|&row| add_scaled(&mut user.choice_factors, 1.0, &items.of(row).choice_factors));
    })?;
    items.each_free(cx, |item| {
        for user in item.rows.iter().map(|&row| users.of(row)).filter(|user| user.is_free) {
            choices.add_rater(&mut item.choice_factors, &user.choice_factors, user.ratings);
        }
        if item.earlier == 0.0 {
            item.before = choices.prior.mean(&item.choice_factors, item.ratings);
            item.after.clone_from(&item.before);
        }
    })?;
    users.each_free(cx, |user| {
        for item in user.rows.iter().map(|&row| items.of(row)).filter(|item| item.is_free) {
            add_scaled(&mut user.choice_factors, 1.0, &item.choice_factors);
            add_scaled(&mut user.choice_factors, -1.0, choices.item(item.place));
        }
    })
}
