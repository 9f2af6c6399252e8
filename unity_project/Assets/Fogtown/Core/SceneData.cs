using System.Collections.Generic;
using System.Linq;
using System.Numerics;

namespace Fogtown.Core
{
    public sealed class TextureData
    {
        const int MaxSide = 16384;

        public readonly int Width, Height;
        public readonly bool IsSrgb;
        public readonly byte[] Rgba; // from the bottom row up

        public TextureData(Message message)
        {
            var texels = message.ReadBytes("texels", Message.AnyLength, Message.AnyLength, 3);
            int[] shape = message.GetShape("texels");
            (Height, Width, IsSrgb) = (shape[0], shape[1], message.ReadInteger("srgb", 0, 1) == 1);
            if (shape.Take(2).Any(side => side < 1 || side > MaxSide || (side & (side - 1)) != 0))
                throw new RequestException($"the width and height of 'texels' must be powers of two up to {MaxSide}");
            Rgba = new byte[4 * Width * Height];
            for (int row = Height - 1, target = 0; row >= 0; row--)
                for (int source = 3 * row * Width, end = source + 3 * Width; source < end; source += 3, target += 4)
                {
                    (Rgba[target], Rgba[target + 1], Rgba[target + 2]) =
                        (texels[source], texels[source + 1], texels[source + 2]);
                    Rgba[target + 3] = byte.MaxValue;
                }
        }
    }

    /// <summary>Each field maps to the Surface.shader property of its name: `stain_scale` is `_StainScale`.</summary>
    public sealed class MaterialData
    {
        public readonly string Name;
        public readonly Dictionary<string, float> Scalars = new();
        public readonly Dictionary<string, Vector3> Colors = new();
        public readonly Dictionary<string, int> TextureIndices = new();

        public MaterialData(Message message, int textureCount)
        {
            Name = message.ReadText("name");
            message.Ignore("tile_m"); // already applied to the meshes' texture coordinates
            foreach (string field in message.UnreadFields)
                if (field.EndsWith("_map")) TextureIndices[field] = message.ReadInteger(field, 0, textureCount - 1);
                else if (message.GetShape(field).Length == 0) Scalars[field] = message.ReadFloat(field);
                else Colors[field] = ReadColor(message.ReadFloats(field, 3), 0);
        }

        public static string GetPropertyName(string field) => "_" + string.Concat(
            field.Split('_').Where(word => word != "").Select(word => char.ToUpperInvariant(word[0]) + word[1..]));

        public static Vector3 ReadColor(float[] values, int offset) =>
            new(values[offset], values[offset + 1], values[offset + 2]);
    }

    public sealed class InstanceData
    {
        public int Mesh, ObjectId, BoneCount;
        public TrsTransform Transform;
        public Vector3 Tint;
        public float BoundingRadius;
        public bool Moves;
    }

    public sealed class DaylightData
    {
        public readonly TrsTransform Sun; // the light travels along its forward axis
        public readonly Vector3 SunIrradiance, Ground;
        public readonly float SunRadius, Exposure, SkyShown;
        public readonly int SkySize;
        public readonly float[] SkyRgba;
        public readonly Vector3[] Ambient; // an ambient cube: +x, +y, +z, -x, -y and -z

        public DaylightData(Message message)
        {
            Sun = TrsTransform.FromForward(
                -Vector3.Normalize(Axes.ReadVector(message.ReadFloats("daylight.sun_direction", 3), 0)));
            SunIrradiance = MaterialData.ReadColor(message.ReadFloats("daylight.sun_irradiance", 3), 0);
            Ground = MaterialData.ReadColor(message.ReadFloats("daylight.ground", 3), 0);
            SunRadius = message.ReadFloat("daylight.sun_radius");
            Exposure = message.ReadFloat("daylight.exposure");
            SkyShown = message.ReadFloat("daylight.sky_shown");
            SkySize = message.GetShape("daylight.sky").FirstOrDefault();
            if (SkySize < 2) throw new RequestException("'daylight.sky' must be at least 2 texels wide");
            float[] sky = message.ReadFloats("daylight.sky", SkySize, SkySize, 3),
                    ambient = message.ReadFloats("ambient", 6, 3);
            SkyRgba = new float[4 * SkySize * SkySize];
            for (int texel = 0; texel < SkySize * SkySize; texel++)
                MaterialData.ReadColor(sky, 3 * texel).CopyTo(SkyRgba, 4 * texel);
            Ambient = new[] { 0, 2, 1, 3, 5, 4 }.Select(side => MaterialData.ReadColor(ambient, 3 * side)).ToArray();
            // The controller adds fog afterwards, and each frame lists the active lights.
            message.Ignore("daylight.airlight", "daylight.dark");
        }
    }
}
