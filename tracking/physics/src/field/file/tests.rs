use super::*;

/// Bz = 2 − (z/m)² T, with the Br that div B = 0 demands, in these units and for these z.
fn rows([mm, tesla]: [f64; 2], heights: &[f64], edit: fn([f64; 4]) -> [f64; 4]) -> String {
    let row =
        |r: f64, z: f64| edit([r / mm, z / mm, r * z / 1e6 / tesla, (2.0 - z * z / 1e6) / tesla]);
    let rows = [0.0, 500.0].into_iter().flat_map(|r| heights.iter().map(move |&z| row(r, z)));
    rows.map(|cells| cells.map(|cell| cell.to_string()).join(" ") + "\n").collect()
}

const WHOLE: [f64; 5] = [-1000.0, -500.0, 0.0, 500.0, 1000.0];

fn read(text: &str, units: &[&str], mirror: &[Axis]) -> Result<(FieldMap, String)> {
    let options = MapOptions {
        units: units.iter().map(|unit| unit.parse().unwrap()).collect(),
        mirror: mirror.into(),
    };
    FieldMap::read(Source::from_bytes("b", text), &options)
        .map(|(map, warnings)| (map, warnings.iter().map(Message::plain).collect()))
}

#[track_caller]
fn assert_is_the_coil(map: &FieldMap) {
    let (clean, _) = read(&rows([1.0; 2], &WHOLE, |row| row), &[], &[]).unwrap();
    assert_eq!(map.axes(), clean.axes());
    assert!(map.values().iter().zip(clean.values()).all(|(a, b)| (a - b).abs() < 1e-12), "{map:?}");
}

#[test]
fn units_count_wherever_the_file_or_the_user_states_them() {
    for (header, units, sizes) in [
        ("r[mm] z[mm] Br[kG] Bz[kG]", &[][..], [1.0, 0.1]),
        ("# r [cm]  z [cm]  B_r [G]  B_z [G]", &[], [10.0, 1e-4]),
        ("r z Br Bz\ncm cm gauss gauss", &[], [10.0, 1e-4]),
        ("r/m z/m Br/mT Bz/mT", &[], [1000.0, 1e-3]),
        ("r_cm z_cm Br_T Bz_T", &[], [10.0, 1.0]),
        ("% Length unit: m\n% r z mf.Br (T) mf.Bz (T)", &[], [1000.0, 1.0]),
        ("# A coil of 1.2 m by G. Smith, in cm and kG", &[], [10.0, 0.1]),
        ("r z Br Bz", &["kG", "cm"], [10.0, 0.1]),
    ] {
        let text = format!("{header}\n{}", rows(sizes, &WHOLE, |row| row));
        assert_is_the_coil(&read(&text, units, &[]).unwrap_or_else(|e| panic!("{header}: {e}")).0);
    }
    let swapped = rows([1.0; 2], &WHOLE, |[r, z, br, bz]| [z, r, bz, br]);
    for (separator, end) in [(", ", "\n"), (",", ",\n"), (";", ";;\n")] {
        let text = format!("z_[mm] r_[mm] Bz_[T] Br_[T]\n{swapped}");
        let text = text.replace(' ', separator).replace('_', " ").replace('\n', end);
        assert_is_the_coil(&read(&text, &[], &[]).unwrap().0);
    }
    assert_is_the_coil(&read(&format!("Z(mm) R(mm) Bz(T) Br(T)\n{swapped}"), &[], &[]).unwrap().0);
}

#[test]
fn a_header_that_cannot_be_honoured_is_refused() {
    for (header, units, message) in [
        ("r[mm] z[mm] Br[Oe] Bz[Oe]", &[][..], "`Oe` is not among the units"),
        ("r z Br Bz\nft ft T T", &[], "`ft` is not among the units"),
        ("r[T] z[T] Br[T] Bz[T]", &[], "column 1 cannot be in T"),
        ("r[mm] z[mm] Br[T] Bz[T]", &["cm"], "its header says mm, and not cm"),
        ("r z Bz Bradial", &[], "`Bz` in place of `br`"),
        ("# in cm, or was it mm", &[], "both cm and mm are named"),
        ("r z phi Br Bz", &[], "the header has 5 names and the rows 4 cells"),
    ] {
        let text = format!("{header}\n{}", rows([1.0; 2], &WHOLE, |row| row));
        let error = read(&text, units, &[]).unwrap_err().to_string();
        assert!(error.contains(message), "{error}");
    }
}

#[test]
fn numbers_that_suggest_other_units_are_refused_until_the_units_are_stated() {
    for (sizes, cause) in [([1.0, 0.1], "up to 20 T"), ([1000.0, 1.0], "only 1 mm")] {
        let text = rows(sizes, &WHOLE, |row| row);
        let error = read(&text, &[], &[]).unwrap_err().to_string();
        assert!(error.contains(cause), "{error}");
        assert_eq!(read(&text, &["mm", "T"], &[]).unwrap().1, "");
    }
    assert_eq!(read(&rows([1.0; 2], &WHOLE, |row| row), &[], &[]).unwrap().1, "");
}

#[test]
fn a_half_is_mirrored_on_request_and_otherwise_named() {
    for half in [&WHOLE[2..], &WHOLE[..3]] {
        let text = rows([1.0; 2], half, |row| row);
        let (map, warnings) = read(&text, &[], &[Axis::Z]).unwrap();
        assert_is_the_coil(&map);
        assert!(warnings.is_empty() && read(&text, &[], &[]).unwrap().1.contains("covers only z"));
    }
    assert!(read(&rows([1.0; 2], &WHOLE, |row| row), &[], &[Axis::Z]).is_err());
}

#[test]
fn an_octant_of_a_dipole_keeps_its_symmetry() {
    // The gradient of y (1 − x² − z²) + 2y³/3, in metres.
    let text = |nodes: &[f64]| {
        let points = nodes
            .iter()
            .flat_map(|&x| nodes.iter().flat_map(move |&y| nodes.iter().map(move |&z| [x, y, z])));
        let row = |[x, y, z]: [f64; 3]| {
            let [bx, by, bz] = [-2.0 * x * y, 1.0 - x * x - z * z + 2.0 * y * y, -2.0 * y * z];
            format!("{x} {y} {z} {bx} {by} {bz}\n")
        };
        points.map(row).collect::<String>()
    };
    let mirrored = read(&text(&[0.0, 0.5]), &["m"], &[Axis::X, Axis::Y, Axis::Z]).unwrap();
    assert_eq!(mirrored, read(&text(&[-0.5, 0.0, 0.5]), &["m"], &[]).unwrap());
}

#[test]
fn the_sign_of_br_is_restored_for_either_polarity() {
    let (map, warning) =
        read(&rows([1.0; 2], &WHOLE, |[r, z, br, bz]| [r, z, br.abs(), bz]), &[], &[]).unwrap();
    assert_is_the_coil(&map);
    assert!(warning.contains("Br is nowhere negative"));
    let reversed = |edit| read(&rows([1.0; 2], &WHOLE, edit), &[], &[]).unwrap().0;
    assert_eq!(
        reversed(|[r, z, br, bz]| [r, z, br.abs(), -bz]),
        reversed(|[r, z, br, bz]| [r, z, -br, -bz])
    );
}

#[test]
fn an_opera_table_is_read_with_its_units_and_a_seventh_column() {
    let rows = (0..8).map(|k| {
        let [x, y, z] = [2, 1, 0].map(|bit| (k >> bit & 1) * 20 - 10);
        format!("{x} {y} {z} 0 0 20000 20000\n")
    });
    let names = " 1 X [LENGU]\n 2 Y [LENGU]\n 3 Z [LENGU]\n 4 BX [GAUSS]\n 5 BY [GAUSS]\n 6 BZ [GAUSS]\n 7 BMOD [GAUSS]\n 0 [CM]\n";
    let rows: String = rows.collect();
    for counts in ["2 2 2", "2 2 2 2"] {
        let (map, _) = read(&format!("\n {counts}\n{names}{rows}"), &[], &[]).unwrap();
        assert_eq!(map.axes()[2], [-100.0, 100.0]);
        assert_eq!(map.values()[..3], [0.0, 0.0, 2.0]);
    }
}
