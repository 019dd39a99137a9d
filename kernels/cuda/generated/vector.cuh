// Vectors in space and in the bending plane.
//
// Translated from tracking/formulas/src/vector.rs. Edit that file, and run gainsmith-translate.
#pragma once

#include "../primitives.cuh"

namespace gainsmith::formulas {
GAINSMITH_FORMULAS_BEGIN

struct Vec3;

// A vector in the bending plane.
struct Vec2 {
  float x;
  float y;

  GAINSMITH_INLINE float dot(Vec2 other) const;
  GAINSMITH_INLINE float cross(Vec2 other) const;
  GAINSMITH_INLINE float norm() const;
  GAINSMITH_INLINE Vec2 turned(float along, float left) const;
  GAINSMITH_INLINE Vec3 with_z(float z) const;
  GAINSMITH_INLINE Vec2 operator-(Vec2 other) const;
  GAINSMITH_INLINE Vec2 operator*(float factor) const;
};

// A vector in space.
struct Vec3 {
  float x;
  float y;
  float z;

  GAINSMITH_INLINE float dot(Vec3 other) const;
  GAINSMITH_INLINE Vec3 cross(Vec3 other) const;
  GAINSMITH_INLINE Vec3 across(Vec3 axis) const;
  GAINSMITH_INLINE Vec3 toward(Vec3 other, float share) const;
  GAINSMITH_INLINE Vec2 xy() const;
  GAINSMITH_INLINE Vec3 operator+(Vec3 other) const;
  GAINSMITH_INLINE Vec3 operator-(Vec3 other) const;
  GAINSMITH_INLINE Vec3 operator*(float factor) const;
};

// The scalar product.
GAINSMITH_INLINE float Vec2::dot(Vec2 other) const {
  return this->x * other.x + this->y * other.y;
}

// The cross product's z, which is positive if `other` points to the left.
GAINSMITH_INLINE float Vec2::cross(Vec2 other) const {
  return this->x * other.y - this->y * other.x;
}

// The length.
GAINSMITH_INLINE float Vec2::norm() const {
  return sqrt(this->dot(*this));
}

// So many times itself, and so many times itself turned to the left.
GAINSMITH_INLINE Vec2 Vec2::turned(float along, float left) const {
  return Vec2{this->x * along - this->y * left, this->y * along + this->x * left};
}

// The vector in space with this z.
GAINSMITH_INLINE Vec3 Vec2::with_z(float z) const {
  return Vec3{this->x, this->y, z};
}

// The scalar product.
GAINSMITH_INLINE float Vec3::dot(Vec3 other) const {
  return this->x * other.x + this->y * other.y + this->z * other.z;
}

// The cross product.
GAINSMITH_INLINE Vec3 Vec3::cross(Vec3 other) const {
  return Vec3{this->y * other.z - this->z * other.y, this->z * other.x - this->x * other.z, this->x * other.y -
      this->y * other.x};
}

// The part across a unit vector.
GAINSMITH_INLINE Vec3 Vec3::across(Vec3 axis) const {
  return *this - axis * axis.dot(*this);
}

// The point that lies this share of the way to another.
GAINSMITH_INLINE Vec3 Vec3::toward(Vec3 other, float share) const {
  return *this + (other - *this) * share;
}

// The part in the bending plane.
GAINSMITH_INLINE Vec2 Vec3::xy() const {
  return Vec2{this->x, this->y};
}

GAINSMITH_INLINE Vec2 Vec2::operator-(Vec2 other) const {
  return Vec2{this->x - other.x, this->y - other.y};
}

GAINSMITH_INLINE Vec2 Vec2::operator*(float factor) const {
  return Vec2{this->x * factor, this->y * factor};
}

GAINSMITH_INLINE Vec3 Vec3::operator+(Vec3 other) const {
  return Vec3{this->x + other.x, this->y + other.y, this->z + other.z};
}

GAINSMITH_INLINE Vec3 Vec3::operator-(Vec3 other) const {
  return Vec3{this->x - other.x, this->y - other.y, this->z - other.z};
}

GAINSMITH_INLINE Vec3 Vec3::operator*(float factor) const {
  return Vec3{this->x * factor, this->y * factor, this->z * factor};
}

GAINSMITH_FORMULAS_END
}  // namespace gainsmith::formulas
