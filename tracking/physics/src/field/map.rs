//! A field on an r–z or x–y–z grid, interpolated linearly along each axis.

use nalgebra::{Matrix3, SMatrix, SVector, Vector2, Vector3};

use super::sample::Sample;

/// A field map. It holds up to and on its edges; a track that goes past one fails as
/// `left_field_map`. Nothing is extrapolated.
#[derive(Clone, Debug, PartialEq)]
pub struct FieldMap {
    axes: Vec<Vec<f64>>,
    /// One component for each axis at each node, the last axis varying fastest.
    values: Vec<f64>,
}

impl FieldMap {
    /// A map on two axes (r, z) or three (x, y, z) in mm, which may be unevenly spaced. `values`
    /// has one component in tesla for each axis at each node, the last axis varying fastest.
    /// `None` unless each axis rises through two or more nodes and `values` fills the grid.
    pub fn new(axes: Vec<Vec<f64>>, values: Vec<f64>) -> Option<Self> {
        let rising = axes.iter().all(|axis| axis.len() > 1 && axis.is_sorted_by(|a, b| a < b));
        let size = axes.iter().try_fold(axes.len(), |size, axis| size.checked_mul(axis.len()));
        (matches!(axes.len(), 2 | 3) && rising && size == Some(values.len()))
            .then_some(Self { axes, values })
    }

    /// The nodes of each axis.
    pub fn axes(&self) -> &[Vec<f64>] {
        &self.axes
    }

    /// The components at every node, as [`Self::new`] takes them.
    pub fn values(&self) -> &[f64] {
        &self.values
    }

    /// A copy of an x–y–z map whose field falls to zero within a mm of the grid, and stays zero up to `reach` from the
    /// origin along each axis. `None` for an r–z map.
    pub fn padded_with_zeros(&self, reach: f64) -> Option<Self> {
        let [x, y, z] = &self.axes[..] else { return None };
        let pad = |nodes: &Vec<f64>| {
            let [low, high] = [nodes[0] - 1.0, nodes[nodes.len() - 1] + 1.0];
            [&[(low - 1.0).min(-reach), low], &nodes[..], &[high, (high + 1.0).max(reach)]].concat()
        };
        let axes = [x, y, z].map(pad);
        let mut values = vec![0.0; 3 * axes.iter().map(Vec::len).product::<usize>()];
        for (index, row) in self.values.chunks(3 * z.len()).enumerate() {
            let node =
                ((index / y.len() + 2) * axes[1].len() + index % y.len() + 2) * axes[2].len() + 2;
            values[3 * node..][..row.len()].copy_from_slice(row);
        }
        Self::new(axes.into(), values)
    }

    /// The field and its gradient, or `None` outside the grid.
    pub(crate) fn sample(&self, position: &Vector3<f64>) -> Option<Sample> {
        if self.axes.len() == 3 {
            let (value, gradient): (_, Matrix3<f64>) = self.interpolate(position)?;
            return Some(Sample { value, gradient });
        }
        let (b, slopes) = self.interpolate(&Vector2::new(position.xy().norm(), position.z))?;
        Some(Sample::axial(position, b, slopes.column(0).into(), slopes.column(1).into()))
    }

    /// The multilinear interpolant and its exact gradient.
    fn interpolate<const N: usize>(
        &self,
        point: &SVector<f64, N>,
    ) -> Option<(SVector<f64, N>, SMatrix<f64, N, N>)> {
        let mut cells = [(0, 0.0, 0.0); N];
        for ((cell, nodes), x) in cells.iter_mut().zip(&self.axes).zip(point.iter()) {
            if !(nodes[0]..=nodes[nodes.len() - 1]).contains(x) {
                return None;
            }
            let index = nodes[1..nodes.len() - 1].partition_point(|node| node <= x);
            let inverse_width = (nodes[index + 1] - nodes[index]).recip();
            *cell = (index, (x - nodes[index]) * inverse_width, inverse_width);
        }
        let (mut value, mut gradient) = (SVector::zeros(), SMatrix::zeros());
        for corner in 0..1_usize << N {
            let (mut node, mut weight, mut slopes) = (0, 1.0, SVector::<f64, N>::repeat(1.0));
            for (axis, &(index, fraction, inverse_width)) in cells.iter().enumerate() {
                let upper = corner >> axis & 1;
                let (share, slope) =
                    [(1.0 - fraction, -inverse_width), (fraction, inverse_width)][upper];
                node = node * self.axes[axis].len() + index + upper;
                slopes *= share;
                slopes[axis] = weight * slope;
                weight *= share;
            }
            let b = SVector::<f64, N>::from_column_slice(&self.values[node * N..][..N]);
            value += b * weight;
            gradient += b * slopes.transpose();
        }
        Some((value, gradient))
    }
}

#[cfg(test)]
mod tests {
    use gainsmith_files::{Result, Source};

    use super::*;

    const R_FASTEST: &str = "0 -10 0 1\n4 -10 0.4 1\n0 10 0 3\n4 10 0.8 3\n";

    fn read(text: &str) -> Result<FieldMap> {
        let units = ["mm", "T"].map(|unit| unit.parse().unwrap()).into();
        let options = crate::MapOptions { units, mirror: Vec::new() };
        FieldMap::read(Source::from_bytes("b.txt", text), &options).map(|(map, _)| map)
    }

    #[test]
    fn both_row_orders_and_named_columns_load_alike() {
        let z_fastest = "z,r,Bz,Br\n-10,0,1,0\n10,-0,3,0\n-10,4,1,0.4\n10,4,3,0.8\n";
        assert_eq!(read(R_FASTEST).unwrap(), read(z_fastest).unwrap());
    }

    #[test]
    fn the_map_holds_on_its_edge_and_not_past_it() {
        let map = read(R_FASTEST).unwrap();
        let at = |x, y, z| map.sample(&Vector3::new(x, y, z)).map(|sample| sample.value);
        assert!((at(0.0, 2.0, 0.0).unwrap() - Vector3::new(0.0, 0.3, 2.0)).norm() < 1e-15);
        assert_eq!(at(-4.0, 0.0, 10.0), Some(Vector3::new(-0.8, 0.0, 3.0)));
        assert_eq!([at(4.001, 0.0, 0.0), at(0.0, 0.0, -10.001), at(f64::NAN, 0.0, 0.0)], [None; 3]);
    }

    #[test]
    fn a_linear_field_on_an_uneven_xyz_grid_is_exact() {
        let gradient = Matrix3::new(1.0, 2.0, 3.0, 4.0, 5.0, 6.0, 7.0, 8.0, -6.0);
        let node = |index: usize| [-1.0, 0.5, 4.0][index % 3];
        let row = |index| {
            let p = Vector3::new(node(index), node(index / 3), node(index / 9));
            let b = gradient * p;
            format!("{} {} {} {} {} {}\n", p.x, p.y, p.z, b.x, b.y, b.z)
        };
        let point = Vector3::new(0.1, 3.0, -0.7);
        let sample = read(&(0..27).map(row).collect::<String>()).unwrap().sample(&point).unwrap();
        assert!((sample.value - gradient * point).norm() < 1e-12);
        assert!((sample.gradient - gradient).norm() < 1e-12);
    }

    #[test]
    fn a_missing_doubled_or_short_row_is_named() {
        let error = |text: &str| read(text).unwrap_err().to_string();
        let without = |row| error(&R_FASTEST.replace(row, ""));
        assert_eq!(without("0 10 0 3\n"), "b.txt: the grid has no row for the point [0.0, 10.0]");
        assert_eq!(without("4 10 0.8 3\n"), "b.txt: the grid has no row for the point [4.0, 10.0]");
        assert_eq!(
            error(&format!("{R_FASTEST}0 10 0 5\n")),
            "b.txt: line 5: the point [0.0, 10.0] is on line 3 too"
        );
        assert!(error(&format!("{R_FASTEST}0 20 0\n")).starts_with("b.txt: line 5: expected"));
    }
}
