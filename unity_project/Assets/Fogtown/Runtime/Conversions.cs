using Fogtown.Core;
using UnityEngine;
using Numerics = System.Numerics;

namespace Fogtown
{
    /// <summary>Converts System.Numerics types to Unity's. The values are already in Unity's axes.</summary>
    static class Conversions
    {
        public static Vector3 ToUnity(this Numerics.Vector3 vector) => new Vector3(vector.X, vector.Y, vector.Z);

        public static Vector4 ToUnity(this Numerics.Vector4 vector) =>
            new Vector4(vector.X, vector.Y, vector.Z, vector.W);

        /// <summary>Unity expects sRGB colours, and converts them back to linear for shaders.</summary>
        public static Color ToColor(this Numerics.Vector3 linear) => new Color(linear.X, linear.Y, linear.Z, 1).gamma;

        public static Vector4 ToLinear(this Color color) =>
            new Vector4(color.linear.r, color.linear.g, color.linear.b, 1);

        public static void ApplyTo(this TrsTransform trs, Transform transform)
        {
            Numerics.Quaternion rotation = trs.Rotation;
            transform.SetPositionAndRotation(
                trs.Position.ToUnity(), new Quaternion(rotation.X, rotation.Y, rotation.Z, rotation.W));
            transform.localScale = trs.Scale.ToUnity();
        }
    }
}
