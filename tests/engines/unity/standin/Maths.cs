// Unity's value types. Every public member in these files is declared as in Unity's reference source, 6000.3.
using System;
using N = System.Numerics;

namespace UnityEngine
{
    public struct Vector3
    {
        public float x, y, z;
        public Vector3(float x, float y, float z) => (this.x, this.y, this.z) = (x, y, z);
        public static Vector3 operator *(Vector3 a, float d) => new(a.x * d, a.y * d, a.z * d);
        internal N.Vector3 Numerics => new(x, y, z);
        internal static Vector3 FromNumerics(N.Vector3 v) => new(v.X, v.Y, v.Z);
    }

    public struct Vector4
    {
        public float x, y, z, w;
        public Vector4(float x, float y, float z, float w) => (this.x, this.y, this.z, this.w) = (x, y, z, w);
        public static implicit operator Vector4(Vector3 v) => new(v.x, v.y, v.z, 0);
        public static implicit operator Vector3(Vector4 v) => new(v.x, v.y, v.z);
        public static Vector4 operator *(Vector4 a, float d) => new(a.x * d, a.y * d, a.z * d, a.w * d);
        internal float[] Floats => new[] { x, y, z, w };
    }

    public struct Quaternion
    {
        public float x, y, z, w;
        public Quaternion(float x, float y, float z, float w) => (this.x, this.y, this.z, this.w) = (x, y, z, w);
    }

    public struct Color
    {
        public float r, g, b, a;
        public Color(float r, float g, float b, float a) => (this.r, this.g, this.b, this.a) = (r, g, b, a);
        public static Color white => new(1, 1, 1, 1);
        public static Color clear => new(0, 0, 0, 0);
        public Color linear => ApplyCurve(v => v <= 0.04045f ? v / 12.92f : MathF.Pow((v + 0.055f) / 1.055f, 2.4f));
        public Color gamma => ApplyCurve(v => v <= 0.0031308f ? v * 12.92f : 1.055f * MathF.Pow(v, 1 / 2.4f) - 0.055f);
        internal float[] Floats => new[] { r, g, b, a };
        Color ApplyCurve(Func<float, float> curve) => new(curve(r), curve(g), curve(b), a);
    }

    public struct Rect
    {
        public Rect(float x, float y, float width, float height) => (this.x, this.y, this.width, this.height) =
            (x, y, width, height);
        public float x { get; set; }
        public float y { get; set; }
        public float width { get; set; }
        public float height { get; set; }
    }

    public struct Bounds
    {
        public Bounds(Vector3 center, Vector3 size) => (this.center, this.size) = (center, size);
        public Vector3 center { get; set; }
        public Vector3 size { get; set; }
    }

    public struct Matrix4x4
    {
        // System.Numerics multiplies row vectors, so this is the transpose of Unity's.
        internal N.Matrix4x4 Numerics;

        public static Matrix4x4 Frustum(float left, float right, float bottom, float top, float zNear, float zFar) =>
            new() {
                Numerics = new N.Matrix4x4(
                    2 * zNear / (right - left), 0, 0, 0, 0, 2 * zNear / (top - bottom), 0, 0,
                    (right + left) / (right - left), (top + bottom) / (top - bottom), -(zFar + zNear) / (zFar - zNear),
                    -1, 0, 0, -2 * zFar * zNear / (zFar - zNear), 0),
            };
    }

    public struct Mathf
    {
        public const float PI = MathF.PI;
        public static float Max(float a, float b) => Math.Max(a, b);
    }
}
