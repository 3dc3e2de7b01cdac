//! `auto`: several learners on the same folds, blended by their out-of-fold margins.

mod members;
mod model;
mod ratings;
mod weights;

use rayon::prelude::*;
use serde_json::Value;

use self::members::Member;
use self::model::{Blend, LeftOut, Role};
use self::weights::{Choice, Evidence};
use crate::model::{About, Algorithm, Fold, Frame, Model, Trial, held_out_cost, held_out_rows, needs_folds};
use crate::params::{Domain, Parameter, Params};
use crate::{Context, Error, ErrorKind, Extended, Result, Rule};

static ABOUT: About = About {
    name: "auto",
    class: "AutoOrdinal",
    summary: "A blend of boosted trees, a network and a linear model, weighted on held-out rows.",
    input: "Numbers, categories and missing values, dense or sparse. It leaves out members that are too slow for the data.",
    parameters: &[Parameter::new(
        "members",
        Domain::List,
        "",
        "The members to try, of joint-boost, mlp, svor, random-boost, boost, logistic and rule-boost. The default is all that suit the data, except svor, which keeps training rows in the model.",
    )],
};

/// From this many rows on, each member keeps all threads busy and is slow enough to show its own progress.
const ONE_AT_A_TIME: usize = 20_000;
/// Labels are nearly free of noise if some member gets no more than this share of them wrong.
const CLEAN: f64 = 0.05;

pub(super) struct Auto;

impl Algorithm for Auto {
    fn about(&self) -> &'static About {
        &ABOUT
    }

    fn fit(&self, _: &Extended<'_>, _: &Params, _: &Context) -> Result<Box<dyn Model>> {
        Err(needs_folds("the learner auto"))
    }

    fn cross_fit<'a>(
        &'a self,
        examples: Extended<'a>,
        folds: &[Fold<'a>],
        candidates: &[Params],
        cx: &Context,
    ) -> Result<Vec<Trial<'a>>> {
        ratings::suggest_factor(&examples, cx);
        let named = candidates[0].list("members");
        let wanted = Member::wanted(&examples, named)?;
        let reason = |name| match name {
            _ if !named.is_empty() => "not asked for",
            "svor" => "it would keep training rows in the model",
            _ => "not tried on data of this size",
        };
        let mut left_out: Vec<LeftOut> =
            Member::others(&wanted).map(|name| LeftOut::without_cost(name, reason(name))).collect();

        // Members learn better from even weights, and a lopsided cost only shifts their log-odds.
        let (examples, offset) = examples.levelled();
        let level =
            |fold: &Fold<'a>| Fold { train: fold.train.levelled().0, held_out: fold.held_out.levelled().0, ..*fold };
        let folds = &folds.iter().map(level).collect::<Vec<_>>();

        let (later, first): (Vec<_>, Vec<_>) =
            wanted.into_iter().partition(|member| named.is_empty() && member.needs_clean_labels);
        let mut results = try_members(&first, examples, folds, cx);
        let mut trials = results.iter().flat_map(|(_, trials)| trials.iter().flatten());
        if trials.any(|trial| share_of_mistakes(folds, &trial.margins) <= CLEAN) {
            results.extend(try_members(&later, examples, folds, cx));
        } else {
            left_out.extend(later.iter().map(|member| LeftOut::without_cost(member.name, "not tried on noisy labels")));
        }

        let (mut fitted, mut refusal) = (Vec::new(), None);
        for (member, trials) in results {
            match trials {
                Ok(trials) => fitted.push((member, trials)),
                Err(error) if error.kind() == ErrorKind::Input => {
                    left_out.push(LeftOut::without_cost(member.name, &error.to_string()));
                    refusal = Some(error);
                }
                Err(error) => return Err(error),
            }
        }
        match refusal {
            Some(error) if fitted.is_empty() => Err(error),
            _ => Ok(vec![blend(fitted, left_out, folds, offset)?]),
        }
    }

    fn for_a_quick_trial(&self, params: &Params) -> Result<Params> {
        let is_named = !params.list("members").is_empty();
        if is_named { Ok(params.clone()) } else { params.with("members", "boost")?.with("members", "logistic") }
    }

    fn load(&self, saved: Value, frame: Frame<'_>) -> Result<Box<dyn Model>> {
        Ok(Box::new(Blend::load(saved, frame)?))
    }
}

fn try_members<'a>(
    members: &[&'static Member],
    examples: Extended<'a>,
    folds: &[Fold<'a>],
    cx: &Context,
) -> Vec<(&'static Member, Result<Vec<Trial<'a>>>)> {
    let try_member = |member: &Member, cx: &Context| {
        let candidates = member.algorithm.candidates(&examples, &member.params()?)?;
        let mut trials = member.algorithm.cross_fit(examples, folds, &candidates, cx)?;
        trials.retain(|trial| trial.margins.iter().all(|margin| margin.is_finite()));
        if trials.is_empty() { Err(Error::input("it gave no finite answers")) } else { Ok(trials) }
    };
    if examples.rows() >= ONE_AT_A_TIME {
        return members.iter().map(|&member| (member, try_member(member, &cx.without_notes()))).collect();
    }
    let stage = cx.stage("fitting members", members.len());
    let counted =
        |member: &Member| try_member(member, &cx.silent()).and_then(|trials| stage.advance(1).map(|()| trials));
    members.par_iter().with_max_len(1).map(|&member| (member, counted(member))).collect()
}

/// The share of the held-out rows that `margins` give a wrong rank.
fn share_of_mistakes(folds: &[Fold<'_>], margins: &[f64]) -> f64 {
    let rows = held_out_rows(folds).zip(margins.chunks(folds[0].held_out.cuts()));
    let wrong = rows.clone().filter(|((examples, row), margins)| Rule::Count.decode(margins) != examples.rank(*row));
    wrong.count() as f64 / rows.count() as f64
}

fn blend<'a>(
    fitted: Vec<(&'static Member, Vec<Trial<'a>>)>,
    mut left_out: Vec<LeftOut>,
    folds: &[Fold<'a>],
    offset: f64,
) -> Result<Trial<'a>> {
    let own: Vec<Vec<&[f64]>> =
        fitted.iter().map(|(_, trials)| trials.iter().map(|trial| &trial.margins[..]).collect()).collect();
    let evidence = Evidence::new(folds, &own);
    let (choices, margins) =
        rayon::join(|| evidence.blend(None), || nested_margins(&evidence, &own, folds[0].held_out.cuts()));

    let total: f64 = choices.iter().map(|choice| choice.share).sum();
    let (mut params, mut chosen) = (Params::defaults(ABOUT.parameters), Vec::new());
    for (at, (member, mut trials)) in fitted.into_iter().enumerate() {
        let name = member.name.to_owned();
        let Some(&Choice { setting, share, slope, .. }) = choices.iter().find(|choice| choice.member == at) else {
            let held_out_cost = trials.iter().map(|trial| held_out_cost(folds, &trial.margins)).reduce(f64::min);
            left_out.push(LeftOut { name, reason: "it added nothing to the blend".to_owned(), held_out_cost });
            continue;
        };
        params.set("members", &name)?;
        let (trial, algorithm) = (trials.swap_remove(setting), member.algorithm.about().name.to_owned());
        let held_out_cost = held_out_cost(folds, &trial.margins);
        let role = Role {
            name,
            algorithm,
            params: trial.params.to_json(),
            factor: share * slope,
            share: share / total,
            held_out_cost,
        };
        chosen.push((role, trial.finish));
    }
    let finish = move |cx: &Context| -> Result<Box<dyn Model>> {
        let members =
            chosen.into_par_iter().map(|(role, finish)| Ok((role, finish(&cx.silent())?))).collect::<Result<_>>()?;
        Ok(Box::new(Blend { members, offset, left_out }))
    };
    let margins = margins.into_iter().map(|margin| margin + offset).collect();
    Ok(Trial { params, margins, finish: Box::new(finish) })
}

/// Nested cross-validation: the out-of-fold margins of the blend, each part under settings and shares that were chosen without it.
fn nested_margins(evidence: &Evidence, own: &[Vec<&[f64]>], cuts: usize) -> Vec<f64> {
    let of_part = |(part, rows): (usize, &std::ops::Range<usize>)| {
        let choices = evidence.blend(Some(part));
        let blended = |at: usize| {
            choices.iter().map(|choice| choice.share * choice.slope * own[choice.member][choice.setting][at]).sum()
        };
        (rows.start * cuts..rows.end * cuts).map(blended).collect::<Vec<f64>>()
    };
    evidence.parts.par_iter().enumerate().map(of_part).collect::<Vec<_>>().concat()
}
