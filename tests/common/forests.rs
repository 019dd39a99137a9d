//! Forests that select in the chain.

use serde_json::json;

use super::{Folder, column};

/// Writes the candidates of a place as `PLACE.csv`, and a forest of all their features into the folder `PLACE`. Each
/// feature has a tree that votes by whether it reaches its median. About a tenth of the rows have too few votes to pass.
pub fn forest_of_every_feature(folder: &Folder, place: &str, flags: &str) {
    folder.succeeds(&format!("candidates --place {place} {flags} --out {place}.csv"));
    let table = folder.text(&format!("{place}.csv"));
    let names = table.split(',').take_while(|&name| name != "label");
    // The trees take the features in another order than the catalogue's.
    let names = Vec::from_iter(Vec::from_iter(names).into_iter().rev());
    let some =
        super::csv(table.lines().next().expect("a header"), table.lines().skip(1).take(3000));
    let quantile = |mut values: Vec<f64>, share: f64| {
        values.sort_by(f64::total_cmp);
        values[(share * values.len() as f64) as usize]
    };
    let columns = Vec::from_iter(names.iter().map(|name| column(&some, name)));
    let medians = Vec::from_iter(columns.iter().map(|values| quantile(values.clone(), 0.5)));
    let votes = |row: usize| {
        columns.iter().zip(&medians).filter(|(all, median)| all[row] >= **median).count()
    };
    let needed = quantile((0..columns[0].len()).map(|row| votes(row) as f64).collect(), 0.1) - 0.5;
    let against = -0.1 * needed / names.len() as f64;
    let tree = |(at, median): (usize, &f64)| {
        json!({
            "left_children": [1, -1, -1], "right_children": [2, -1, -1], "default_left": [0, 0, 0],
            "split_indices": [at, 0, 0], "split_conditions": [median, against, against + 0.1],
        })
    };
    let trees = Vec::from_iter(medians.iter().enumerate().map(tree));
    let learner = json!({
        "feature_names": names,
        "gradient_booster": { "model": { "trees": trees, "tree_info": vec![0; names.len()] } },
        "learner_model_param": { "base_score": "0.5", "num_feature": names.len().to_string() },
        "objective": { "name": "binary:logistic" },
    });
    folder.write("forest.json", json!({ "learner": learner }).to_string());
    folder.write("some.csv", some);
    folder.without_tools(&format!("quantize forest.json --data some.csv --out {place}")).exits(0);
}
