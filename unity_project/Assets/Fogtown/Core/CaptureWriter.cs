using System;
using System.Collections.Generic;
using System.Linq;
using System.Numerics;
using System.Runtime.InteropServices;

namespace Fogtown.Core
{
    /// <summary>Encodes a backend's outputs as a CAPTURE message. Rows are flipped vertically only here.</summary>
    public sealed class CaptureWriter
    {
        static readonly string[] supportedPlanes = { "radiance", "depth", "sky", "ids", "edges" };

        readonly List<(int Pixel, int Source, float Coverage)> edges = new();
        int width, height;

        [StructLayout(LayoutKind.Explicit, Size = 16)]
        struct Texel
        {
            [FieldOffset(0)] public Vector3 Rgb;
        }

        public void WriteCapture(
            IRenderBackend backend, PinholeCamera pinhole, int samples, string[] planes, MessageWriter reply)
        {
            if (planes.Except(supportedPlanes).Any())
                throw new RequestException($"'wants' may contain only {string.Join(", ", supportedPlanes)}");
            (width, height) = (pinhole.Width, pinhole.Height);
            ReadOnlySpan<float> RenderFloats(RenderOutput output) =>
                MemoryMarshal.Cast<byte, float>(backend.Render(output, pinhole, samples));

            reply.BeginMessage(MessageKind.Capture);
            if (planes.Contains("depth"))
                WriteDepth(RenderFloats(RenderOutput.Depth), reply.AddFloats("depth", height, width));
            if (planes.Contains("sky"))
                WriteMask(backend.Render(RenderOutput.SkyMask, pinhole, samples), reply.AddBytes("sky", height, width));
            if (planes.Contains("ids"))
            {
                var ids = RenderFloats(RenderOutput.Ids);
                WriteIds(ids, 0, reply.AddIntegers("slot", height, width));
                WriteIds(ids, 1, reply.AddIntegers("triangle", height, width));
            }
            if (!planes.Contains("radiance") && !planes.Contains("edges")) return;
            var radiance = RenderFloats(RenderOutput.Radiance);
            if (planes.Contains("radiance")) WriteRadiance(radiance, reply.AddFloats("radiance", height, width, 3));
            if (planes.Contains("edges"))
                WriteEdges(radiance, RenderFloats(RenderOutput.NearLayer), RenderFloats(RenderOutput.FarDepth), reply);
        }

        ReadOnlySpan<T> GetRow<T>(ReadOnlySpan<T> pixels, int row, int channels) =>
            pixels.Slice((height - 1 - row) * width * channels, width * channels);

        static float MapSkyToInfinity(float depth) => depth == 0 ? float.PositiveInfinity : depth;

        void WriteDepth(ReadOnlySpan<float> pixels, Span<float> depth)
        {
            for (int row = 0, target = 0; row < height; row++)
                foreach (float metres in GetRow(pixels, row, 1)) depth[target++] = MapSkyToInfinity(metres);
        }

        void WriteMask(ReadOnlySpan<byte> pixels, Span<byte> sky)
        {
            for (int row = 0, target = 0; row < height; row++)
                foreach (byte maskValue in GetRow(pixels, row, 1)) sky[target++] = (byte)(maskValue >> 7);
        }

        void WriteIds(ReadOnlySpan<float> pixels, int channel, Span<int> ids)
        {
            for (int row = 0, target = 0; row < height; row++)
            {
                var pairs = GetRow(pixels, row, 2);
                for (int source = 0; source < pairs.Length; source += 2)
                    ids[target++] = pairs[source] == 0 ? -1 : (int)pairs[source + channel] + channel - 1;
            }
        }

        void WriteRadiance(ReadOnlySpan<float> pixels, Span<float> radiance)
        {
            Span<Vector3> rgb = MemoryMarshal.Cast<float, Vector3>(radiance);
            for (int row = 0, target = 0; row < height; row++)
                foreach (Texel texel in MemoryMarshal.Cast<float, Texel>(GetRow(pixels, row, 4)))
                    rgb[target++] = texel.Rgb;
        }

        void WriteEdges(
            ReadOnlySpan<float> radiance, ReadOnlySpan<float> near, ReadOnlySpan<float> far, MessageWriter reply)
        {
            edges.Clear();
            for (int row = 0; row < height; row++)
                for (int column = 0, source = (height - 1 - row) * width; column < width; column++, source++)
                    if (radiance[4 * source + 3] > 0)
                        edges.Add((row * width + column, source, radiance[4 * source + 3]));

            Span<int> pixels = reply.AddIntegers("edges.pixels", edges.Count);
            for (int edge = 0; edge < edges.Count; edge++) pixels[edge] = edges[edge].Pixel;
            Span<float> values = reply.AddFloats("edges.near_coverage", edges.Count);
            for (int edge = 0; edge < edges.Count; edge++) values[edge] = edges[edge].Coverage;
            values = reply.AddFloats("edges.near_depth", edges.Count);
            for (int edge = 0; edge < edges.Count; edge++) values[edge] = near[4 * edges[edge].Source + 3];
            values = reply.AddFloats("edges.far_depth", edges.Count);
            for (int edge = 0; edge < edges.Count; edge++) values[edge] = MapSkyToInfinity(far[edges[edge].Source]);
            values = reply.AddFloats("edges.near_radiance", edges.Count, 3);
            for (int edge = 0; edge < edges.Count; edge++)
                near.Slice(4 * edges[edge].Source, 3).CopyTo(values.Slice(3 * edge));
        }
    }
}
