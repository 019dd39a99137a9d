//! Numeric edges. Each test pins what the Rust model gives, and has `verify` hold the header to that.
//! `verify` adds NaN, infinite and denormal inputs itself.

use gainsmith_quantize::{DMatrix, FloatNetwork, IntLayer, IntNetwork, calibrate};
use gainsmith_surrogate::table::{Status, TableFile};

use super::models;
use crate::common::{Folder, csv, number};

/// The options of each compiler that are most likely to change a result.
const RECKLESS: [(&str, &str); 2] = [
    ("CXX", "g++ -march=native -ffp-contract=fast -funsigned-char"),
    ("NVRTC_FLAGS", "--use_fast_math"),
];

fn verify(model: &TableFile, rows: &[Vec<f32>], environment: &[(&str, &str)], device: &str) {
    let folder = Folder::new();
    let names = model.function().scaling().inputs().iter().map(|column| column.name.clone());
    let lines = rows.iter().map(|row| Vec::from_iter(row.iter().map(f32::to_string)).join(","));
    folder.write("rows.csv", csv(&Vec::from_iter(names).join(","), lines));
    folder.write("model.safetensors", model.bytes());
    let command = format!("verify model.safetensors --data rows.csv --device {device} --json");
    let result = folder.gainsmith_with(environment, &command).exits(0).json();
    assert_eq!(number(&result, "/data_inputs"), rows.len() as f64);
}

fn infer<const N: usize>(model: &TableFile, row: &[f32]) -> (Status, [f32; N]) {
    let mut outputs = [f32::NAN; N];
    (model.function().infer(row, &mut outputs), outputs)
}

pub fn ties_zero_rows_and_constant_columns_agree(device: &str) {
    // The code of x0; half of it, which ties for odd x0; a zero row; 255 less the code; and the
    // code of x1, which no row varies. The first two outputs take their offsets off again.
    let hidden = IntLayer {
        weights: vec![1, 0, 1, 0, 0, 0, -1, 0, 0, 1],
        biases: vec![0, 1, 5 << 3, 255, 0],
        shifts: vec![0, 1, 3, 0, 0],
    };
    let identity = (0..25).map(|k| i8::from(k % 6 == 0)).collect();
    let output =
        IntLayer { weights: identity, biases: vec![-128, -64, 0, -255, 0], shifts: vec![] };
    let network = IntNetwork::new(vec![hidden, output], vec![1.0; 5]).expect("a network");
    let model = models::around(&network);

    let ties = [-2.5, -1.5, -0.5, 0.5, 1.5, 2.5];
    let outputs = |x: f32| infer::<5>(&model, &[x, 7.0]).1;
    assert_eq!(ties.map(|x| outputs(x)[0]), [-2.0, -1.0, 0.0, 1.0, 2.0, 3.0], "in the encoding");
    assert_eq!(ties.map(|x| outputs(2.0 * x)[1]), [-2.0, -1.0, 0.0, 1.0, 2.0, 3.0], "in a shift");
    assert_eq!(outputs(72.0), [72.0, 36.0, 5.0, -200.0, 135.0], "200 × −1");
    assert_eq!([outputs(1e-40), outputs(-1e-40)], [outputs(0.0); 2]);
    for spoiled in [f32::NAN, f32::INFINITY, f32::NEG_INFINITY] {
        assert_eq!(infer(&model, &[spoiled, 7.0]), (Status::Invalid, [0.0; 5]));
    }

    let inputs = ties.into_iter().flat_map(|x| [x, 2.0 * x]).chain([72.0, 1e-40, -1e-40]);
    let rows: Vec<_> = inputs.map(|x| vec![x, 7.0]).collect();
    verify(&model, &rows, &[], device);
    verify(&model, &rows, &RECKLESS, device);
}

pub fn tiny_weights_keep_their_bias(device: &str) {
    let layer = DMatrix::from_vec(2, 1, vec![1e-7, 5.0]);
    let float = FloatNetwork::new(vec![layer.clone(), layer]).expect("a network");
    let (scaled, quantizer) = calibrate(&float, &Vec::from_iter(0..=255));
    let model = models::around(&quantizer.quantize(&scaled).expect("an integer network"));
    let rows = [-128.0, 0.0, 127.0].map(|x| vec![x]);
    assert!(rows.iter().all(|row| (infer::<1>(&model, row).1[0] - 5.0).abs() < 1e-5));
    verify(&model, &rows, &RECKLESS, device);
}

/// Each update has a denormal number in one place of P's first two columns, or in V₁₀.
pub fn denormal_covariances_agree(device: &str) {
    let update = |(row, column, tiny): (usize, usize, f64)| {
        let mut p = DMatrix::from_fn(6, 6, |i, j| if i == j { 1.0 } else { 0.0 });
        p[(1, 0)] = 0.3;
        p[(row, 1 - column)] += 0.5 * tiny;
        p[(row, column)] = tiny;
        p.fill_upper_triangle_with_lower_triangle();
        let h = [1.0, 0.0, 0.0, 0.0, 0.0, 0.0, 0.0, 1.0, 0.0, 0.0, 0.0, 0.0];
        let (v, mut k) = ([0.5, -0.5 * tiny, -0.5 * tiny, 0.5], p.columns(0, 2).into_owned());
        let s = p.view((0, 0), (2, 2)) + DMatrix::from_row_slice(2, 2, &v);
        k *= s.try_inverse().expect("a regular S");
        let k = k.transpose();
        let cells = [&[0.0; 6][..], p.as_slice(), &h, &v, k.as_slice()].concat();
        Vec::from_iter(cells.iter().map(|cell| format!("{cell:e}"))).join(",") + "\n"
    };
    let places = (2..6).flat_map(|row| [(row, 0), (row, 1)]).chain([(1, 0)]);
    let updates = places.flat_map(|(row, column)| [1e-39, -1e-39, 3e-44].map(|x| (row, column, x)));
    let folder = Folder::new();
    folder.write("log.csv", updates.map(update).collect::<String>());
    let gains = folder.succeeds("predict MODEL --data log.csv");
    let denormal = |cell: &&str| cell.parse().is_ok_and(|k: f32| k.is_subnormal());
    assert!(gains.rows().iter().all(|row| row.iter().any(denormal)), "{}", gains.stdout);
    let command = format!("verify MODEL --data log.csv acts:updates.csv.gz --device {device}");
    folder.gainsmith_with(&RECKLESS, &command).exits(0);
}

/// The stored model has a mixture, a logarithmic mixture, a bypass, a logarithmic Gaussian and a constant.
pub fn values_sigmas_and_mixtures_agree(device: &str) {
    let files =
        "formats:table_uncertainty_v3.safetensors --data formats:table_uncertainty_v3_rows.csv";
    for environment in [&RECKLESS[..], &[]] {
        let verified =
            Folder::new().gainsmith_with(environment, &format!("verify {files} --device {device}"));
        verified.exits(0).says("header verified");
    }
}

pub fn random_networks_agree(device: &str) {
    let shapes: [&[usize]; 7] = [
        &[1, 1, 1],
        &[5, 33, 17, 2],
        &[3, 7, 16, 1, 9, 31, 4, 18, 6, 13],
        // A CPU would take too long over these.
        &[16, 64, 64, 64, 12],
        &[48, 15, 49, 36],
        &[35, 70, 35],
        &[4, 300, 8, 3],
    ];
    for (seed, widths) in (0..).zip(&shapes[..if device == "cpu" { 3 } else { shapes.len() }]) {
        let environment = if seed % 2 == 0 { &RECKLESS[..] } else { &[] };
        verify(&models::random(seed, widths), &[vec![0.0; widths[0]]], environment, device);
    }
}
