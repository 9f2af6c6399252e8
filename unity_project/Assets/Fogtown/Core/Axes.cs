using System;
using System.Numerics;

namespace Fogtown.Core
{
    /// <summary>
    /// The world is right-handed with z up, and Unity is left-handed with y up. Swapping y and z converts between
    /// them, and reverses the winding of triangles.
    /// </summary>
    public static class Axes
    {
        public static Vector3 ReadVector(float[] values, int offset) =>
            new(values[offset], values[offset + 2], values[offset + 1]);

        /// <summary>Reads a column of the row-major 4x4 matrix that starts at `offset`, in Unity's axes.</summary>
        public static Vector3 ReadColumn(float[] matrices, int offset, int column) =>
            new(matrices[offset + column], matrices[offset + 8 + column], matrices[offset + 4 + column]);

        /// <summary>Writes the top three rows of a 4x4 matrix, converted to Unity's axes.</summary>
        public static void WriteRows(float[] matrices, int offset, Span<float> rows)
        {
            for (int row = 0; row < 3; row++)
                for (int column = 0; column < 4; column++)
                    rows[4 * row + column] = matrices[offset + 4 * SwapYZ(row) + SwapYZ(column)];
        }

        static int SwapYZ(int axis) => axis == 1 ? 2 : axis == 2 ? 1 : axis;
    }

    /// <summary>Translation, rotation and scale, as in a Unity Transform.</summary>
    public readonly struct TrsTransform
    {
        const float MaxShear = 1e-3f;

        public readonly Vector3 Position, Scale;
        public readonly Quaternion Rotation;

        public TrsTransform(Vector3 right, Vector3 up, Vector3 forward, Vector3 position)
        {
            bool mirrored = Vector3.Dot(Vector3.Cross(right, up), forward) < 0;
            Scale = new Vector3(mirrored ? -right.Length() : right.Length(), up.Length(), forward.Length());
            (Position, Rotation) = (position, Quaternion.Identity);
            if (Scale == Vector3.Zero) return;
            Vector3 x = right / Scale.X, y = up / Scale.Y, z = forward / Scale.Z;
            if (!(Vector3.Distance(Vector3.Cross(x, y), z) + Math.Abs(Vector3.Dot(x, y)) < MaxShear))
                throw new RequestException("a transform is sheared or singular, which Unity cannot represent");
            var rows = new Matrix4x4(x.X, x.Y, x.Z, 0, y.X, y.Y, y.Z, 0, z.X, z.Y, z.Z, 0, 0, 0, 0, 1);
            Rotation = Quaternion.Normalize(Quaternion.CreateFromRotationMatrix(rows));
        }

        /// <summary>The mesh's local y and z axes are swapped too.</summary>
        public static TrsTransform FromMeshMatrix(float[] matrices, int offset) =>
            new(Axes.ReadColumn(matrices, offset, 0), Axes.ReadColumn(matrices, offset, 2),
                Axes.ReadColumn(matrices, offset, 1), Axes.ReadColumn(matrices, offset, 3));

        /// <summary>OpenCV's camera has y down, and Unity's has y up.</summary>
        public static TrsTransform FromCameraMatrix(float[] matrix) =>
            new(Axes.ReadColumn(matrix, 0, 0), -Axes.ReadColumn(matrix, 0, 1), Axes.ReadColumn(matrix, 0, 2),
                Axes.ReadColumn(matrix, 0, 3));

        /// <summary>A transform at the origin whose forward axis is the unit vector `forward`.</summary>
        public static TrsTransform FromForward(Vector3 forward)
        {
            Vector3 right =
                Vector3.Normalize(Vector3.Cross(Math.Abs(forward.Y) < 0.99f ? Vector3.UnitY : Vector3.UnitZ, forward));
            return new TrsTransform(right, Vector3.Cross(forward, right), forward, Vector3.Zero);
        }

        public Vector3 RotateVector(Vector3 vector) => Vector3.Transform(vector, Rotation);
    }
}
