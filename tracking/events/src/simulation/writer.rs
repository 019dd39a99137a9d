//! Writes a simulated event in the layout of ACTS's CSV writers.

use std::fmt::Write;

use super::{Generated, Simulated, TrueHit};
use crate::files::file_name;
use crate::{Geometry, Particle};

const BARCODE: &str =
    "particle_id_pv,particle_id_sv,particle_id_part,particle_id_gen,particle_id_subpart";

impl Simulated {
    /// The names of the files of the event with this number.
    pub fn file_names(number: u64) -> [String; 4] {
        ["particles", "hits", "measurement-simhit-map", "measurements"]
            .map(|part| file_name(number, part))
    }

    /// The texts of the event's files, in the order of [`Self::file_names`]. Noise has true hits too, of a particle
    /// that is not listed.
    pub fn texts(&self, geometry: &Geometry) -> [String; 4] {
        let mut measurements = String::from(
            "measurement_id,geometry_id,local_key,local0,local1,phi,theta,time,var_local0,var_local1,var_phi,var_theta,var_time,global_x,global_y,global_z\n",
        );
        let mut map = String::from("measurement_id,hit_id\n");
        let mut hits = format!(
            "{BARCODE},geometry_id,tx,ty,tz,tt,tpx,tpy,tpz,te,deltapx,deltapy,deltapz,deltae,index\n"
        );
        let barcodes = self.barcodes();
        for (hit, true_hit) in self.event.hits.iter().zip(&self.true_hits) {
            let (id, module) = (hit.id, geometry.id_of(hit.module));
            // The key is a raw byte, in which parameter i sets bit i + 1.
            let [has_loc0, has_loc1] = hit.variance.map(|variance| u8::from(variance > 0.0));
            let key = char::from(2 * has_loc0 + 4 * has_loc1);
            let (local, variance) = (floats(&hit.local), floats(&hit.variance));
            let global = floats(geometry.position(hit).as_slice());
            let _ = writeln!(
                measurements,
                "{id},{module},{key},{local},0,0,0,{variance},0,0,0,{global}"
            );
            let _ = writeln!(map, "{id},{id}");

            let TrueHit { particle, index, before } = *true_hit;
            let (at, p) = (before.position, before.direction / before.qop.abs());
            let barcode = particle.map_or("0,0,0,0,0", |at| &barcodes[at as usize]);
            let mass = particle.map_or(0.0, |at| self.particles[at as usize].particle.mass);
            let state =
                floats(&[at.x, at.y, at.z, before.time, p.x, p.y, p.z, p.norm().hypot(mass)]);
            let _ = writeln!(hits, "{barcode},{module},{state},0,0,0,0,{index}");
        }
        let mut particles = format!("{BARCODE},particle_type,process,vx,vy,vz,vt,px,py,pz,m,q\n");
        for (Generated { particle, code, process, .. }, barcode) in
            self.particles.iter().zip(barcodes)
        {
            let Particle { vertex: v, momentum: p, charge, mass, .. } = *particle;
            let state = floats(&[v.x, v.y, v.z, 0.0, p.x, p.y, p.z, mass, charge]);
            let _ = writeln!(particles, "{barcode},{code},{},{state}", *process as u32);
        }
        [particles, hits, map, measurements]
    }

    /// For each particle: its collision, 0, its primary's number in that, its generation, and its number in its family.
    fn barcodes(&self) -> Vec<String> {
        let (mut last, mut primary, mut member) = (0, 0, 0);
        let barcode = |&Generated { collision, generation, .. }: &Generated| {
            primary = if collision == last { primary } else { 0 } + u32::from(generation == 0);
            (last, member) = (collision, if generation == 0 { 0 } else { member + 1 });
            format!("{collision},0,{primary},{generation},{member}")
        };
        self.particles.iter().map(barcode).collect()
    }
}

/// Joins numbers by commas, each with the digits of a float, as ACTS writes them.
fn floats(numbers: &[f64]) -> String {
    Vec::from_iter(numbers.iter().map(|&number| (number as f32).to_string())).join(",")
}
