//! Which variables are solved together.

use super::super::dual::Bracket;
use super::super::smo::Member;
use super::Solver;

/// Smaller blocks update the scores more often, and larger ones make each step slower.
const BLOCK: usize = 1024;

impl Solver<'_> {
    /// The variables kept from the last block, and the worst violators of each cut on each side.
    pub(super) fn choose_block(&self, brackets: &[Bracket], biases: &[f64]) -> Vec<Member> {
        let mut chosen: Vec<(usize, u32)> = Vec::new();
        let mut queues: Vec<(usize, Vec<(f32, u32)>)> = Vec::new();
        for (k, cut) in self.cuts.iter().enumerate() {
            let (mut rising, mut falling) = (Vec::new(), Vec::new());
            for (place, variable) in cut.variables[..cut.active].iter().enumerate() {
                let pull = self.pull(cut, variable);
                let (rises, falls) = (
                    variable.can_rise() & (pull > brackets[k].ceiling),
                    variable.can_fall() & (pull < brackets[k].floor),
                );
                if variable.kept_for == self.round {
                    chosen.push((k, place as u32));
                } else if rises && (!falls || pull > biases[k]) {
                    rising.push(((biases[k] - pull) as f32, place as u32));
                } else if falls {
                    falling.push(((pull - biases[k]) as f32, place as u32));
                }
            }
            queues.extend([(k, rising), (k, falling)]);
        }
        // Short queues go first, and leave the rest of their share to the longer ones.
        queues.sort_by_key(|(_, queue)| queue.len());
        let mut queues_left = queues.len();
        for (k, mut queue) in queues {
            let share = (BLOCK.saturating_sub(chosen.len()) / queues_left).max(1);
            if share < queue.len() {
                queue.select_nth_unstable_by(share, |a, b| a.0.total_cmp(&b.0));
            }
            chosen.extend(queue.iter().take(share).map(|&(_, place)| (k, place)));
            queues_left -= 1;
        }
        chosen.sort_unstable();
        let member = |(k, place): (usize, u32)| {
            let (cut, place) = (&self.cuts[k], place as usize);
            Member {
                variable: cut.variables[place],
                cut: k,
                place,
                pull: self.pull(cut, &cut.variables[place]) - biases[k],
            }
        };
        chosen.into_iter().map(member).collect()
    }

    /// Keeps up to half of a solved block for the next one, before its values are applied. Without them, each
    /// block would mend its own violators by upsetting those of the last. Free variables that moved far come first.
    pub(super) fn keep_from(&mut self, members: &[Member]) {
        let claim = |member: &Member| {
            let before = &self.cuts[member.cut].variables[member.place];
            let (moved, is_new) = ((member.variable.value - before.value).abs(), before.kept_for != self.round);
            let is_free = member.variable.can_rise() && member.variable.can_fall();
            (is_free || is_new).then_some((is_free, if is_new { 4.0 * moved } else { moved }, member.cut, member.place))
        };
        let mut claims: Vec<_> = members.iter().filter_map(claim).collect();
        claims.sort_unstable_by(|a, b| b.0.cmp(&a.0).then(b.1.total_cmp(&a.1)));
        for (_, _, cut, place) in claims.into_iter().take(BLOCK / 2) {
            self.cuts[cut].variables[place].kept_for = self.round + 1;
        }
    }
}
