using System;
using System.Collections.Generic;
using System.Numerics;

namespace Fogtown.Core
{
    /// <summary>A pinhole camera. Integer pixel coordinates are pixel centres, from the top left.</summary>
    public sealed class PinholeCamera
    {
        public const int MaxSide = 4096;

        // The error of Linear01Depth is about far / near times float32's epsilon. That holds for reversed Z too, as
        // Unity derives that projection from OpenGL's in float32. So the depth range is rendered in three slices.
        static readonly float[] sliceBoundaries = { 160_000f, 1000f, 8f, 0.05f };
        const float SliceOverlap = 1.001f;

        public readonly int Width, Height;
        public readonly TrsTransform Pose;
        readonly float fx, fy, cx, cy;

        public PinholeCamera(Message frame)
        {
            (Width, Height) =
                (frame.ReadInteger("camera.width", 1, MaxSide), frame.ReadInteger("camera.height", 1, MaxSide));
            float[] intrinsics = frame.ReadFloats("camera.intrinsics", 3, 3);
            (fx, cx, fy, cy) = (intrinsics[0], intrinsics[2], intrinsics[4], intrinsics[5]);
            Pose = TrsTransform.FromCameraMatrix(frame.ReadFloats("camera.world_from_camera", 4, 4));
            if (fx <= 0 || fy <= 0 || intrinsics[1] != 0 || Vector3.Distance(Pose.Scale, Vector3.One) > 1e-3f)
                throw new RequestException("the camera needs positive focal lengths, no skew and a rigid pose");
        }

        // The edges of the image plane at a distance of 1 m, with y up.
        public float Left => -(cx + 0.5f) / fx;
        public float Right => (Width - cx - 0.5f) / fx;
        public float Bottom => -(Height - cy - 0.5f) / fy;
        public float Top => (cy + 0.5f) / fy;

        // The smallest symmetric frustum that contains the image. Unity fits shadows and levels of detail to it.
        public float Aspect => Math.Max(-Left, Right) / Math.Max(-Bottom, Top);
        public float FieldOfViewDegrees => (float)(Math.Atan(Math.Max(-Bottom, Top)) * 360 / Math.PI);

        /// <summary>The clip planes of each depth slice, from far to near.</summary>
        public static IEnumerable<(float Near, float Far)> GetDepthSlices()
        {
            for (int index = 1; index < sliceBoundaries.Length; index++)
                yield return (sliceBoundaries[index], sliceBoundaries[index - 1] * SliceOverlap);
        }

        /// <summary>(fx, fy, cx, cy) of the supersampled image, with its origin at the bottom left corner.</summary>
        public Vector4 GetIntrinsics(int samples) => new Vector4(fx, fy, -Left * fx, -Bottom * fy) * samples;
    }
}
