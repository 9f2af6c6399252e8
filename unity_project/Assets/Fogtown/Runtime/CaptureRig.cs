using System;
using System.Collections.Generic;
using Fogtown.Core;
using UnityEngine;
using Object = UnityEngine.Object;

namespace Fogtown
{
    /// <summary>The cameras and render targets. All code specific to the Built-in Render Pipeline is here.</summary>
    sealed class CaptureRig
    {
        static readonly Dictionary<RenderOutput, (RenderTextureFormat Target, TextureFormat Readback)> formats = new()
        {
            [RenderOutput.Depth] = (RenderTextureFormat.RFloat, TextureFormat.RFloat),
            [RenderOutput.SkyMask] = (RenderTextureFormat.R8, TextureFormat.R8),
            [RenderOutput.Ids] = (RenderTextureFormat.RGFloat, TextureFormat.RGFloat),
            [RenderOutput.Radiance] = (RenderTextureFormat.ARGBFloat, TextureFormat.RGBAFloat),
            [RenderOutput.NearLayer] = (RenderTextureFormat.ARGBFloat, TextureFormat.RGBAFloat),
            [RenderOutput.FarDepth] = (RenderTextureFormat.RFloat, TextureFormat.RFloat),
        };

        readonly Camera mainCamera = CreateCamera("View", Color.clear);
        readonly Camera skyMaskCamera = CreateCamera("Sky mask", Color.white);
        readonly Camera skyViewCamera = CreateCamera("Sky light", Color.clear);
        readonly Shader depthShader = Shaders.LoadShader("Linear01Depth"), maskShader = Shaders.LoadShader("SkyMask"),
                        idShader = Shaders.LoadShader("Ids");
        readonly Shader skyDistanceShader = Shaders.LoadShader("SkyDistance");
        readonly Material resolveMaterial = new Material(Shaders.LoadShader("Resolve"));
        readonly Dictionary<string, RenderTexture> targets = new();
        readonly Dictionary<RenderOutput, Texture2D> readbackTextures = new();
        RenderTexture supersampledColor;

        public ReadOnlySpan<byte> Render(RenderOutput output, PinholeCamera pinhole, int samples)
        {
            RenderTexture target =
                GetRenderTarget(output.ToString(), pinhole.Width, pinhole.Height, formats[output].Target);
            if (output == RenderOutput.Depth) DrawScene(mainCamera, depthShader, pinhole, 1, target);
            else if (output == RenderOutput.SkyMask) DrawScene(skyMaskCamera, maskShader, pinhole, 1, target);
            else if (output == RenderOutput.Ids) DrawScene(mainCamera, idShader, pinhole, 1, target);
            else
            {
                if (output == RenderOutput.Radiance) DrawSupersampled(pinhole, samples);
                Graphics.Blit(supersampledColor, target, resolveMaterial, output - RenderOutput.Radiance);
            }
            return ReadBack(output, target);
        }

        /// <summary>MSAA is not used, because it would blend colours where depth has only one sample.</summary>
        void DrawSupersampled(PinholeCamera pinhole, int samples)
        {
            int width = pinhole.Width * samples, height = pinhole.Height * samples;
            RenderTexture supersampledDepth =
                GetRenderTarget("Supersampled depth", width, height, RenderTextureFormat.RFloat);
            supersampledColor = GetRenderTarget("Supersampled colour", width, height, RenderTextureFormat.ARGBHalf);
            if (Daylight.Current != null) DrawSkyViews(pinhole);
            DrawScene(mainCamera, null, pinhole, samples, supersampledColor);
            Shader.SetGlobalFloat("_FogtownHasSkyViews", 0); // the sky views do not apply to the Editor's cameras
            DrawScene(mainCamera, depthShader, pinhole, samples, supersampledDepth);
            resolveMaterial.SetTexture("_SupersampledDepth", supersampledDepth);
            resolveMaterial.SetVector("_SampleGrid", new Vector4(1f / width, 1f / height, samples, 0));
        }

        /// <param name="replacement">A shader for all geometry, including glass, or null for each material's.</param>
        static void DrawScene(
            Camera camera, Shader replacement, PinholeCamera pinhole, int samples, RenderTexture target)
        {
            pinhole.Pose.ApplyTo(camera.transform);
            camera.targetTexture = target;
            (camera.fieldOfView, camera.aspect) = (pinhole.FieldOfViewDegrees, pinhole.Aspect);
            camera.clearFlags = replacement == null ? CameraClearFlags.Skybox : CameraClearFlags.SolidColor;
            Shader.SetGlobalVector("_FogtownGrid", pinhole.GetIntrinsics(samples).ToUnity());
            foreach (var (near, far) in PinholeCamera.GetDepthSlices())
            {
                // A custom projection does not update the clip planes, and Linear01Depth reads them.
                (camera.nearClipPlane, camera.farClipPlane) = (near, far);
                camera.projectionMatrix = Matrix4x4.Frustum(
                    pinhole.Left * near, pinhole.Right * near, pinhole.Bottom * near, pinhole.Top * near, near, far);
                if (replacement == null) camera.Render();
                else camera.RenderWithShader(replacement, "");
                camera.clearFlags = CameraClearFlags.Depth;
            }
            camera.targetTexture = null;
        }

        void DrawSkyViews(PinholeCamera pinhole)
        {
            const int atlasSize = SkyView.TilesPerRow * SkyView.TilePixels;
            const float tileSize = 1f / SkyView.TilesPerRow;
            var planes = new Vector4[3 * SkyView.Count];
            skyViewCamera.targetTexture =
                GetRenderTarget("Sky views", atlasSize, atlasSize, RenderTextureFormat.RFloat);
            (skyViewCamera.orthographic, skyViewCamera.orthographicSize, skyViewCamera.aspect) =
                (true, SkyView.WidthMetres / 2, 1);
            (skyViewCamera.nearClipPlane, skyViewCamera.farClipPlane) = (1, SkyView.RangeMetres);
            for (int index = 0; index < SkyView.Count; index++)
            {
                var skyView = new SkyView(index, pinhole);
                skyView.Pose.ApplyTo(skyViewCamera.transform);
                skyViewCamera.rect = new Rect(
                    index % SkyView.TilesPerRow * tileSize, index / SkyView.TilesPerRow * tileSize, tileSize, tileSize);
                skyViewCamera.RenderWithShader(skyDistanceShader, "");
                (planes[3 * index], planes[3 * index + 1], planes[3 * index + 2]) =
                    (skyView.U.ToUnity(), skyView.V.ToUnity(), skyView.Distance.ToUnity());
            }
            Shader.SetGlobalTexture("_FogtownSkyViews", skyViewCamera.targetTexture);
            Shader.SetGlobalVectorArray("_FogtownSkyPlanes", planes);
            Shader.SetGlobalFloat("_FogtownHasSkyViews", 1);
        }

        ReadOnlySpan<byte> ReadBack(RenderOutput output, RenderTexture target)
        {
            if (!readbackTextures.TryGetValue(output, out Texture2D readback)
                || DestroyIfResized(readback, target.width, target.height))
                readbackTextures[output] =
                    readback = new Texture2D(target.width, target.height, formats[output].Readback, false, true);
            RenderTexture.active = target;
            readback.ReadPixels(new Rect(0, 0, target.width, target.height), 0, 0, false);
            RenderTexture.active = null;
            return readback.GetRawTextureData<byte>().AsReadOnlySpan();
        }

        RenderTexture GetRenderTarget(string name, int width, int height, RenderTextureFormat format)
        {
            if (targets.TryGetValue(name, out RenderTexture target) && !DestroyIfResized(target, width, height))
                return target;
            target = targets[name] = new RenderTexture(width, height, 24, format, RenderTextureReadWrite.Linear)
            {
                name = name, filterMode = FilterMode.Point, wrapMode = TextureWrapMode.Clamp, anisoLevel = 0,
            };
            if (!target.Create())
                throw new RequestException($"the GPU cannot allocate a {width}x{height} target; use a smaller camera");
            return target;
        }

        /// <summary>Destroys `texture` and returns true, unless it already has the given size.</summary>
        static bool DestroyIfResized(Texture texture, int width, int height)
        {
            if (texture != null && texture.width == width && texture.height == height) return false;
            Object.DestroyImmediate(texture);
            return true;
        }

        static Camera CreateCamera(string name, Color background)
        {
            var camera = new GameObject(name).AddComponent<Camera>();
            Object.DontDestroyOnLoad(camera.gameObject);
            camera.enabled = false;
            (camera.clearFlags, camera.backgroundColor) = (CameraClearFlags.SolidColor, background);
            // With HDR off, the camera renders directly into its target, which still has a float format.
            (camera.renderingPath, camera.allowHDR, camera.allowMSAA) = (RenderingPath.Forward, false, false);
            camera.useOcclusionCulling = false;
            return camera;
        }
    }
}
