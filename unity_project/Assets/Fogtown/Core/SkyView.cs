using System;
using System.Numerics;

namespace Fogtown.Core
{
    /// <summary>One of the orthographic depth views from directions across the sky, for sky occlusion.</summary>
    public readonly struct SkyView
    {
        // The first two must match Include/SkyLighting.hlsl.
        public const int TilesPerRow = 4, Count = TilesPerRow * TilesPerRow, TilePixels = 1024;
        public const float WidthMetres = 100, RangeMetres = 400;
        const float ForwardOffsetMetres = 30, TexelMetres = WidthMetres / TilePixels;

        public readonly TrsTransform Pose;

        // Plane equations that give a point's coordinates in the tile, from 0 to 1, and its distance in metres.
        public readonly Vector4 U, V, Distance;

        public SkyView(int index, PinholeCamera pinhole)
        {
            // A golden-angle spiral covers the hemisphere uniformly.
            double height = 1 - (index + 0.5) / Count * 0.95, azimuth = index * Math.PI * (3 - Math.Sqrt(5));
            double horizontalRadius = Math.Sqrt(1 - height * height);
            var forward = -new Vector3((float)(horizontalRadius * Math.Cos(azimuth)), (float)height,
                (float)(horizontalRadius * Math.Sin(azimuth)));
            TrsTransform orientation = TrsTransform.FromForward(forward);
            Vector3 right = orientation.RotateVector(Vector3.UnitX), up = orientation.RotateVector(Vector3.UnitY);
            Vector3 centre = pinhole.Pose.Position + pinhole.Pose.RotateVector(Vector3.UnitZ) * ForwardOffsetMetres;
            // Snapping to whole texels keeps the shading stable while the camera moves.
            float x = SnapToTexel(Vector3.Dot(centre, right)), y = SnapToTexel(Vector3.Dot(centre, up));
            float z = Vector3.Dot(centre, forward) - RangeMetres / 2;
            Pose = new TrsTransform(right, up, forward, right * x + up * y + forward * z);
            U = new Vector4(right, WidthMetres / 2 - x) / WidthMetres;
            V = new Vector4(up, WidthMetres / 2 - y) / WidthMetres;
            Distance = new Vector4(forward, -z);
        }

        static float SnapToTexel(float metres) => (float)Math.Round(metres / TexelMetres) * TexelMetres;
    }
}
