//! `recommend`, and `factor` through the command.

use crate::support::{Desk, close, says};

const TRAIN: &str = "train ratings.csv --target stars --learner factor --set user=who --set item=film --set factors=4";

/// Even users love the even films and odd users the odd ones. Each has rated four films in five.
fn desk(options: &str) -> Desk {
    let desk = Desk::new();
    let pairs =
        (0..60).flat_map(|user| (0..40).map(move |film| (user, film))).filter(|(user, film)| (user + film) % 5 != 0);
    let line = |(user, film): (usize, usize)| {
        let stars = [[4.5, 5.0], [0.5, 1.0]][(user + film) % 2][(user * film) % 3 / 2];
        format!("{user},{film},{stars}\n")
    };
    desk.write("ratings.csv", format!("who,film,stars\n{}", pairs.map(line).collect::<String>()));
    desk.ok(&format!("{TRAIN} {options} -o m.json"));
    desk
}

#[test]
fn it_lists_the_best_unrated_items_as_predict_rates_them() {
    let desk = desk("");
    let listed = desk.ok("recommend m.json --user 7 --top 4 --exclude ratings.csv");
    assert_eq!(listed.header(), "film,prediction,p_0.5,p_1,p_4.5,p_5,expected");
    let mut films = listed.numbers("film");
    films.sort_by(f64::total_cmp);
    assert_eq!(films, [3.0, 13.0, 23.0, 33.0]);
    assert!(listed.numbers("expected").is_sorted_by(|a, b| a >= b));

    let rows: String = listed.column("film").iter().map(|film| format!("7,{film}\n")).collect();
    desk.write("new.csv", format!("who,film\n{rows}"));
    let predicted = desk.ok("predict m.json new.csv --proba --interval 0.9");
    assert_eq!(listed.column("prediction"), predicted.column("prediction"));
    close(&listed.numbers("p_5"), &predicted.numbers("p_5"), 1e-9);

    assert_eq!(desk.ok("recommend m.json --user 7").column("film").len(), 10);
    assert_eq!(desk.ok("recommend m.json --user 07 --top 99 --exclude ratings.csv").column("film").len(), 8);
}

#[test]
fn a_new_user_and_a_model_without_probabilities_get_notes() {
    let desk = desk("--folds 0 --cost squared");
    desk.write("seen.csv", "film,who\n1,Ada\n2,ada\n3,7\n,ada\n4,\n");
    let listed = desk.ok("recommend m.json --user ada --top 99 --exclude seen.csv");
    assert_eq!((listed.header(), listed.column("film").len()), ("film,prediction", 39));
    says(&listed.err, &["new user", "no probabilities"]);
    says(&desk.ok("recommend m.json --user 8 --exclude seen.csv").err, &["nothing is left out"]);
}

#[test]
fn mistakes_are_explained() {
    Desk::with_model().refused("recommend m.json --user 1", &["factor", "logistic"]);
    let desk = desk("--folds 0");
    desk.refused("recommend m.json --user 1 --exclude base.csv", &["base.csv", "who"]);
    desk.refused("recommend m.json --user 1 --exclude ratings.csv -o ratings.csv", &["also an input"]);
    desk.refused(
        "train ratings.csv --target stars --learner factor",
        &["--set user=COL and --set item=COL", "\"film\""],
    );
}

#[test]
fn several_users_each_get_their_own_list() {
    let desk = desk("--folds 0");
    let listed = |whom: &str| desk.ok(&format!("recommend m.json {whom} --top 3 --exclude ratings.csv"));
    let (both, all) = (listed("--users 7,12"), listed("--all-users"));
    assert!(both.header().starts_with("who,film,prediction"));
    assert_eq!(both.column("who"), ["7", "7", "7", "12", "12", "12"]);
    assert_eq!(both.column("film"), [listed("--user 7").column("film"), listed("--user 12").column("film")].concat());
    assert_eq!(all.column("who").len(), 180);
    assert!(all.numbers("who").iter().zip(all.numbers("film")).all(|(user, film)| (user + film) % 5.0 == 0.0));
    says(&desk.ok("recommend m.json --user 7").err, &["--exclude"]);
    desk.refused("recommend m.json --user 7 --all-users", &["--all-users"]);
}

#[test]
fn identifiers_that_differ_in_case_stay_apart() {
    let desk = Desk::new();
    let ratings: String = (0..40).map(|film| format!("aB3,{film},5\nAb3,{film},1\n")).collect();
    desk.write("ratings.csv", format!("who,film,stars\n{ratings}"));
    desk.ok(&format!("{TRAIN} --folds 0 -o m.json"));
    desk.write("new.csv", "who,film\nAb3,1\naB3,1\nAB3,1\n");
    let run = desk.ok("predict m.json new.csv");
    assert_eq!(run.column("prediction")[..2], ["1", "5"]);
    says(&run.err, &["new category", "AB3"]);
    assert_eq!(desk.ok("recommend m.json --user Ab3 --top 1").column("prediction"), ["1"]);
}

#[test]
fn a_visitor_gets_the_list_that_an_update_would_give() {
    let desk = desk("");
    let ratings: Vec<String> = (0..10).map(|film| format!("{film},{}", [1, 5][film % 2])).collect();
    desk.write("visitor.csv", format!("film,stars\n{}\n", ratings.join("\n")));
    desk.write("named.csv", format!("who,film,stars\nada,{}\n", ratings.join("\nada,")));
    let update = desk.json("update m.json named.csv -o new.json");
    assert_eq!((&update["update"]["new_levels"], &update["rows"]), (&serde_json::json!({ "who": 1 }), &1930.into()));
    let wanted = desk.ok("recommend new.json --user ada --exclude named.csv");
    assert!(wanted.numbers("film").iter().all(|film| film % 2.0 == 1.0 && *film > 10.0));
    for options in ["--ratings visitor.csv", "--ratings named.csv", "--ratings visitor.csv --user ada"] {
        let listed = desk.ok(&format!("recommend m.json {options}"));
        assert_eq!((&listed.out, listed.err.as_str()), (&wanted.out, ""), "{options}");
    }
    assert_eq!(desk.ok("recommend new.json --users 7,8").out, desk.ok("recommend m.json --users 7,8").out);

    desk.write("two.csv", "who,film,stars\nada,1,5\nbo,2,5\nada,3,5\n");
    assert_eq!(desk.ok("recommend m.json --ratings two.csv --top 1").column("who"), ["ada", "bo"]);
    desk.refused("recommend m.json --ratings two.csv --user cy", &["no rating"]);
    desk.write("bad.csv", "film,stars\n1,5\n2,7\n");
    desk.refused("recommend m.json --ratings bad.csv", &["bad.csv", "line 3", "\"7\"", "scale"]);
    desk.write("bad.csv", "film,stars\n1,5\n2,\n");
    desk.refused("recommend m.json --ratings bad.csv", &["line 3", "missing"]);
}

#[test]
fn candidates_and_similar_items() {
    let desk = desk("--folds 0");
    desk.write("stock.csv", "shelf,film\na,2\nb,3\nc,4\n");
    for options in ["--candidates 2,3,4", "--candidates-file stock.csv", "--candidates 2,3,4 --by rating"] {
        let films = desk.ok(&format!("recommend m.json --user 9 {options}")).column("film");
        assert_eq!((films[0].as_str(), films.len()), ("3", 3), "{options}");
    }
    says(&desk.ok("recommend m.json --user 9 --candidates 2,77").err, &["1 candidate", "77"]);
    // These three have the raters of film 3, and were liked by the same ones.
    let like = desk.ok("recommend m.json --like 3 --top 3");
    assert_eq!(like.header(), "film,similarity");
    assert!(like.numbers("film").iter().all(|film| [13.0, 23.0, 33.0].contains(film)), "{}", like.out);
    desk.refused("recommend m.json --like 77", &["no item", "77"]);
    desk.refused("recommend m.json --like 3 --user 1", &["--like"]);
}
