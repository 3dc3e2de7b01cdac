//! Rows grouped by their questions, so that sums over the cuts are made once for a group and not for each row.

use crate::Extended;

/// What the rows of a group share: their rank, and the weights of their questions before the row's own weight.
pub(crate) struct Profile<'a> {
    pub rank: usize,
    pub steps: &'a [f64],
}

/// The profiles, and the position of each row's among them. There are K at most, unless rows have their own costs.
pub(crate) fn profiles<'a>(examples: &Extended<'a>) -> (Vec<Profile<'a>>, Vec<u32>) {
    let (mut profiles, mut latest) = (Vec::<Profile<'a>>::new(), vec![None; examples.cuts() + 1]);
    let position = |row: usize| {
        let (rank, steps) = (examples.rank(row), examples.steps(row));
        let known = latest[rank].filter(|&at: &usize| profiles[at].steps == steps);
        let at = known.unwrap_or_else(|| {
            profiles.push(Profile { rank, steps });
            profiles.len() - 1
        });
        latest[rank] = Some(at);
        at as u32
    };
    let of_rows = (0..examples.rows()).map(position).collect();
    (profiles, of_rows)
}
