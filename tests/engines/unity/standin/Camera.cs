// A forward renderer with Unity's conventions: left-handed, view space looks down -z, standard or reversed Z.
using System;
using System.Collections.Generic;
using System.Linq;
using StandIn;
using UnityEngine.Rendering;
using static StandIn.Gl;
using M = System.Numerics.Matrix4x4;
using V = System.Numerics.Vector3;

namespace UnityEngine
{
    public sealed class Camera : Behaviour
    {
        const int ShadowPixels = 2048;
        const float ShadowMetres = 100, ShadowRangeMetres = 600;
        static RenderTexture shadowMap;

        public RenderTexture targetTexture { get; set; }
        public Matrix4x4 projectionMatrix { get; set; }
        public Rect rect { get; set; } = new(0, 0, 1, 1);
        public CameraClearFlags clearFlags { get; set; }
        public Color backgroundColor { get; set; }
        public RenderingPath renderingPath { get; set; }
        public float nearClipPlane { get; set; }
        public float farClipPlane { get; set; }
        public float fieldOfView { get; set; }
        public float aspect { get; set; }
        public float orthographicSize { get; set; }
        public bool orthographic { get; set; }
        public bool allowHDR { get; set; }
        public bool allowMSAA { get; set; }
        public bool useOcclusionCulling { get; set; }

        public void Render() => RenderWithShader(null, "");

        public void RenderWithShader(Shader shader, string replacementTag)
        {
            if (Quirks.IsFrozen) return;
            if (shader == null) SetUpLighting();
            bool reversed = Quirks.Has("reversed-z");
            float near = nearClipPlane, far = farClipPlane, ratio = far / near;
            M view = CreateViewMatrix(transform.RigidTransform),
              projection =
                  orthographic ? CreateOrthographic(2 * orthographicSize, near, far) : projectionMatrix.Numerics;
            // The largest offset that a GPU's vertex snapping can cause.
            if (Quirks.Has("rounded-vertices"))
                projection *= M.CreateTranslation(0, 2f / 512 / targetTexture.height, 0);
            (float x, float y) = reversed ? (ratio - 1, 1) : (1 - ratio, ratio);
            Shader.SetGlobalVector("_ZBufferParams", new Vector4(x, y, x / far, y / far));
            Shader.SetGlobalVector("_ProjectionParams", new Vector4(1, near, far, 1 / far));
            Shader.SetGlobalVector("_WorldSpaceCameraPos", transform.position);
            BeginPass(
                targetTexture, rect, view, projection, reversed,
                clearFlags == CameraClearFlags.Depth ? null : backgroundColor.linear);
            if (clearFlags == CameraClearFlags.Skybox && RenderSettings.skybox != null)
            {
                M skyboxToWorld =
                    M.CreateScale(MathF.Sqrt(near * far)) * M.CreateTranslation(transform.position.Numerics);
                DrawSubmesh(
                    Graphics.Cube, 0, skyboxToWorld, RenderSettings.skybox.Shader.Passes[0],
                    RenderSettings.skybox, new(), reversed);
            }
            DrawScene(view * projection, material => (shader ?? material.Shader).Passes[0], reversed);
        }

        void SetUpLighting()
        {
            Light sun = GameObject.FindLoaded<Light>().FirstOrDefault(
                light => light.type == LightType.Directional && light.intensity > 0);
            Color color = sun == null ? Color.clear : sun.color.linear;
            float intensity =
                sun == null ? 0 : MathF.Pow(sun.intensity, GraphicsSettings.lightsUseLinearIntensity ? 1 : 2.2f);
            Shader.SetGlobalVector("_LightColor0", new Vector4(color.r, color.g, color.b, 0) * intensity);
            Shader.SetGlobalVector("_WorldSpaceLightPos0", sun == null ? default : sun.transform.forward * -1);
            bool castsShadows = sun != null && sun.shadows != LightShadows.None
                && QualitySettings.shadows != ShadowQuality.Disable && nearClipPlane < QualitySettings.shadowDistance
                && !Quirks.Has("no-shadows");
            Shader.SetGlobalFloat("standin_has_shadows", castsShadows ? 1 : 0);
            if (!castsShadows) return;
            if (shadowMap == null)
                (shadowMap = new(ShadowPixels, ShadowPixels, 24, RenderTextureFormat.R8, RenderTextureReadWrite.Linear))
                    .Create();
            M pose = sun.transform.RigidTransform;
            pose.Translation = transform.position.Numerics + transform.forward.Numerics * ShadowMetres / 3
                - sun.transform.forward.Numerics * ShadowRangeMetres / 2;
            M view = CreateViewMatrix(pose), projection = CreateOrthographic(ShadowMetres, 1, ShadowRangeMetres);
            BeginPass(shadowMap, new Rect(0, 0, 1, 1), view, projection, false, null);
            DrawScene(
                view * projection, material => material.Shader.Passes.Find(pass => pass.LightMode == "ShadowCaster"),
                false);
            Shader.Globals["standin_shadow_map"] = shadowMap.Depth;
            Shader.Globals["standin_shadow_from_world"] = ToFloats(view * projection);
        }

        static M CreateViewMatrix(M pose)
        {
            M.Invert(pose, out M inverse);
            return inverse * M.CreateScale(1, 1, -1);
        }

        static M CreateOrthographic(float width, float near, float far) => new(
            2 / width, 0, 0, 0, 0, 2 / width, 0, 0, 0, 0, -2 / (far - near), 0, 0, 0, -(far + near) / (far - near), 1);

        internal static void BeginPass(
            RenderTexture target, Rect viewport, M view, M projection, bool reversed, Color? background)
        {
            if (reversed) projection *= new M(1, 0, 0, 0, 0, 1, 0, 0, 0, 0, -0.5f, 0, 0, 0, 0.5f, 1);
            (Shader.Globals["UNITY_MATRIX_V"], Shader.Globals["UNITY_MATRIX_P"]) =
                (ToFloats(view), ToFloats(projection));
            target.Bind();
            int x = (int)(viewport.x * target.width), y = (int)(viewport.y * target.height);
            int width = (int)(viewport.width * target.width), height = (int)(viewport.height * target.height);
            glViewport(x, y, width, height);
            glScissor(x, y, width, height);
            glClipControl(LOWER_LEFT, reversed ? ZERO_TO_ONE : NEGATIVE_ONE_TO_ONE);
            glDepthMask(true);
            glClearBufferfv(DEPTH, 0, new[] { reversed ? 0f : 1f });
            if (background is Color color) glClearBufferfv(COLOR, 0, color.Floats);
        }

        void DrawScene(M toClip, Func<Material, Pass> selectPass, bool reversed)
        {
            var draws =
                from renderer in GameObject.FindLoaded<MeshRenderer>()
                let toWorld = renderer.transform.ToWorld
                where IsInFrustum(renderer.localBounds, toWorld * toClip)
                from index in Enumerable.Range(0, renderer.sharedMaterials.Length)
                let material = renderer.sharedMaterials[index]
                let distance = V.Distance(
                    V.Transform(renderer.localBounds.center.Numerics, toWorld), transform.position.Numerics)
                orderby material.renderQueue, material.renderQueue > 2500 ? -distance : distance
                select (renderer, index, material, toWorld);
            foreach (var (renderer, index, material, toWorld) in draws)
                DrawSubmesh(
                    renderer.GetComponent<MeshFilter>().sharedMesh, index, toWorld, selectPass(material), material,
                    renderer.GetBlock(index), reversed);
        }

        static bool IsInFrustum(Bounds bounds, M toClip)
        {
            int outcode = 63;
            for (int corner = 0; corner < 8; corner++)
            {
                V point = bounds.center.Numerics
                    + bounds.size.Numerics * (new V(corner & 1, corner >> 1 & 1, corner >> 2) - new V(0.5f));
                var p = System.Numerics.Vector4.Transform(point, toClip);
                outcode &= (p.X < -p.W ? 1 : 0) | (p.X > p.W ? 2 : 0) | (p.Y < -p.W ? 4 : 0) | (p.Y > p.W ? 8 : 0)
                    | (p.Z < -p.W ? 16 : 0) | (p.Z > p.W ? 32 : 0);
            }
            return outcode == 0;
        }

        internal static void DrawSubmesh(
            Mesh mesh, int submesh, M toWorld, Pass pass, Material material, Dictionary<string, object> block,
            bool reversed)
        {
            Shader.Globals["unity_ObjectToWorld"] = ToFloats(toWorld);
            pass.Use(material, block, reversed);
            glBindVertexArray(mesh.VertexArray);
            glDrawElements(
                TRIANGLES, mesh.Submeshes[submesh].indexCount, UNSIGNED_INT,
                4 * (nint)mesh.Submeshes[submesh].indexStart);
        }

        static float[] ToFloats(M m) => new[]
        {
            m.M11, m.M12, m.M13, m.M14, m.M21, m.M22, m.M23, m.M24,
            m.M31, m.M32, m.M33, m.M34, m.M41, m.M42, m.M43, m.M44,
        };
    }

    public class Graphics
    {
        static readonly Lazy<Mesh> cube = new(() => CreateCubeMesh(new[]
        {
            0, 1, 3, 0, 3, 2, 4, 5, 7, 4, 7, 6, 0, 1, 5, 0, 5, 4, 2, 3, 7, 2, 7, 6, 0, 2, 6, 0, 6, 4, 1, 3, 7, 1, 7, 5,
        }));
        static readonly Lazy<Mesh> quad = new(() => CreateCubeMesh(new[] { 0, 1, 3, 0, 3, 2 }));

        internal static Mesh Cube => cube.Value;

        public static void Blit(Texture source, RenderTexture dest, Material mat, int pass)
        {
            if (Quirks.IsFrozen) return;
            Camera.BeginPass(dest, new Rect(0, 0, 1, 1), M.Identity, M.CreateScale(1, 1, 0), false, null);
            Camera.DrawSubmesh(
                quad.Value, 0, M.Identity, mat.Shader.Passes[pass], mat, new() { ["_MainTex"] = source }, false);
        }

        /// <summary>Triangles over the corners of a cube. The bits of a corner's index are x, y and z.</summary>
        static Mesh CreateCubeMesh(int[] corners)
        {
            var mesh = new Mesh();
            float[] vertices = Enumerable.Range(0, 8).Select(n => (X: n & 1, Y: n >> 1 & 1, Z: n >> 2))
                .SelectMany(bit => new float[] { 2 * bit.X - 1, 2 * bit.Y - 1, 2 * bit.Z - 1, bit.X, bit.Y }).ToArray();
            mesh.SetVertexBufferParams(
                8, new(VertexAttribute.Position, dimension: 3), new(VertexAttribute.TexCoord0, dimension: 2));
            mesh.SetVertexBufferData(vertices, 0, 0, vertices.Length);
            mesh.SetIndexBufferParams(corners.Length, IndexFormat.UInt32);
            mesh.SetIndexBufferData(corners, 0, 0, corners.Length);
            mesh.SetSubMeshes(new[] { new SubMeshDescriptor(0, corners.Length) });
            return mesh;
        }
    }

    public enum CameraClearFlags { Skybox = 1, SolidColor = 2, Depth = 3 }
    public enum RenderingPath { Forward = 1 }
}
