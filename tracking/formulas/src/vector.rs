//! Vectors in space and in the bending plane.

use std::ops::{Add, Mul, Sub};

use crate::lanes::{Lanewise, Real};

/// A vector in the bending plane.
#[derive(Clone, Copy, Debug, Lanewise)]
#[repr(C)]
#[allow(missing_docs)]
pub struct Vec2<S: Real = f32> {
    pub x: S,
    pub y: S,
}

/// A vector in space.
#[derive(Clone, Copy, Debug, Lanewise)]
#[repr(C)]
#[allow(missing_docs)]
pub struct Vec3<S: Real = f32> {
    pub x: S,
    pub y: S,
    pub z: S,
}

impl<S: Real> Vec2<S> {
    /// The scalar product.
    #[inline(always)]
    pub fn dot(self, other: Self) -> S {
        self.x * other.x + self.y * other.y
    }

    /// The cross product's z, which is positive if `other` points to the left.
    #[inline(always)]
    pub fn cross(self, other: Self) -> S {
        self.x * other.y - self.y * other.x
    }

    /// The length.
    #[inline(always)]
    pub fn norm(self) -> S {
        self.dot(self).sqrt()
    }

    /// So many times itself, and so many times itself turned to the left.
    #[inline(always)]
    pub fn turned(self, along: S, left: S) -> Self {
        Self { x: self.x * along - self.y * left, y: self.y * along + self.x * left }
    }

    /// The vector in space with this z.
    #[inline(always)]
    pub fn with_z(self, z: S) -> Vec3<S> {
        Vec3 { x: self.x, y: self.y, z }
    }
}

impl<S: Real> Vec3<S> {
    /// The scalar product.
    #[inline(always)]
    pub fn dot(self, other: Self) -> S {
        self.x * other.x + self.y * other.y + self.z * other.z
    }

    /// The cross product.
    #[inline(always)]
    pub fn cross(self, other: Self) -> Self {
        Self {
            x: self.y * other.z - self.z * other.y,
            y: self.z * other.x - self.x * other.z,
            z: self.x * other.y - self.y * other.x,
        }
    }

    /// The part across a unit vector.
    #[inline(always)]
    pub fn across(self, axis: Self) -> Self {
        self - axis * axis.dot(self)
    }

    /// The point that lies this share of the way to another.
    #[inline(always)]
    pub fn toward(self, other: Self, share: S) -> Self {
        self + (other - self) * share
    }

    /// The part in the bending plane.
    #[inline(always)]
    pub fn xy(self) -> Vec2<S> {
        Vec2 { x: self.x, y: self.y }
    }
}

impl<S: Real> Sub for Vec2<S> {
    type Output = Self;

    #[inline(always)]
    fn sub(self, other: Self) -> Self {
        Self { x: self.x - other.x, y: self.y - other.y }
    }
}

impl<S: Real> Mul<S> for Vec2<S> {
    type Output = Self;

    #[inline(always)]
    fn mul(self, factor: S) -> Self {
        Self { x: self.x * factor, y: self.y * factor }
    }
}

impl<S: Real> Add for Vec3<S> {
    type Output = Self;

    #[inline(always)]
    fn add(self, other: Self) -> Self {
        Self { x: self.x + other.x, y: self.y + other.y, z: self.z + other.z }
    }
}

impl<S: Real> Sub for Vec3<S> {
    type Output = Self;

    #[inline(always)]
    fn sub(self, other: Self) -> Self {
        Self { x: self.x - other.x, y: self.y - other.y, z: self.z - other.z }
    }
}

impl<S: Real> Mul<S> for Vec3<S> {
    type Output = Self;

    #[inline(always)]
    fn mul(self, factor: S) -> Self {
        Self { x: self.x * factor, y: self.y * factor, z: self.z * factor }
    }
}
