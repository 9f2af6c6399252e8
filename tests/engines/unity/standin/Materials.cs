// Shaders and materials. shaderlab.py has already converted each .shader file to GLSL and a property list.
using System;
using System.Collections.Generic;
using System.IO;
using System.Linq;
using System.Text;
using StandIn;
using static StandIn.Gl;
using Values = System.Collections.Generic.Dictionary<string, object>;

namespace UnityEngine
{
    public sealed class Shader : Object
    {
        internal static readonly Values Globals = new();
        internal readonly Values Defaults = new();
        internal readonly HashSet<string> Colors = new();
        internal readonly List<Pass> Passes = new();
        static readonly Dictionary<string, Shader> loaded = new();

        public bool isSupported => true;

        public static void SetGlobalFloat(string name, float value) => Globals[name] = new[] { value };
        public static void SetGlobalVector(string name, Vector4 value) => Globals[name] = value.Floats;
        public static void SetGlobalVectorArray(string name, Vector4[] values) => Globals[name] =
            values.SelectMany(item => item.Floats).ToArray();
        public static void SetGlobalTexture(string name, Texture value) => Globals[name] = value;

        internal static Shader LoadByName(string resource)
        {
            string stem = Path.Combine(AppContext.BaseDirectory, "shaders", resource);
            if (loaded.ContainsKey(resource) || !File.Exists($"{stem}.txt")) return loaded.GetValueOrDefault(resource);
            var shader = loaded[resource] = new Shader { IsAsset = true };
            foreach (string[] tokens in File.ReadLines($"{stem}.txt").Select(line => line.Split(' ')))
                if (tokens[0] == "pass") shader.Passes.Add(new Pass($"{stem}.{shader.Passes.Count}", tokens));
                else if (tokens[0] == "2D")
                    shader.Defaults[tokens[1]] = CreateSolidTexture(tokens[2] == "white" ? byte.MaxValue : (byte)0);
                else
                {
                    shader.Defaults[tokens[1]] = tokens.Skip(2).Select(float.Parse).ToArray();
                    if (tokens[0] == "Color") shader.Colors.Add(tokens[1]);
                }
            return shader;
        }

        static Texture2D CreateSolidTexture(byte level)
        {
            var texture = new Texture2D(1, 1, TextureFormat.RGBA32, false, true) { IsAsset = true };
            texture.SetPixelData(new[] { level, level, level, level }, 0);
            texture.Apply(false, false);
            return texture;
        }
    }

    public class Material : Object
    {
        internal readonly Shader Shader;
        internal readonly Values Values;

        public Material(Shader shader) => (Shader, Values) = (shader, new Values(shader.Defaults));

        public int renderQueue { get; set; } = 2000;

        public bool HasProperty(string name) => Shader.Defaults.ContainsKey(name);
        public float GetFloat(string name) => ((float[])Values[name])[0];
        public void SetFloat(string name, float value) => Values[name] = new[] { value };
        public void SetVector(string name, Vector4 value) =>
            SetColor(name, new Color(value.x, value.y, value.z, value.w));
        public void SetColor(string name, Color value) => Values[name] =
            (Shader.Colors.Contains(name) ? value.linear : value).Floats;
        public void SetTexture(string name, Texture value) => Values[name] = value;
        public string GetTag(string tag, bool searchFallbacks) => "Opaque";
    }

    public sealed class MaterialPropertyBlock
    {
        internal Values Values = new();

        public void SetFloat(string name, float value) => Values[name] = new[] { value };
        public void SetVector(string name, Vector4 value) => Values[name] = value.Floats;
    }
}

namespace UnityEngine.Rendering
{
    public enum BlendMode { Zero = 0, One = 1, SrcAlpha = 5 }
    public enum RenderQueue { Transparent = 3000 }
}

namespace StandIn
{
    using UnityEngine;

    sealed class Pass
    {
        public readonly string LightMode;
        readonly string stem, blend, writesDepth;
        readonly bool testsDepth;
        readonly List<(string Name, int Location, int Type)> uniforms = new();
        int program;

        public Pass(string stem, string[] tokens) => (this.stem, LightMode, blend, writesDepth, testsDepth) =
            (stem, tokens[1], tokens[2], tokens[3], tokens[4] != "Always");

        /// <summary>As in Unity, the precedence is property block, then material, then globals.</summary>
        public void Use(Material material, Values block, bool reversed)
        {
            if (program == 0) LinkProgram();
            glUseProgram(program);
            int unit = 0;
            foreach (var (name, location, type) in uniforms)
            {
                object value = block.GetValueOrDefault(name) ?? material.Values.GetValueOrDefault(name)
                    ?? Shader.Globals.GetValueOrDefault(name);
                if (type == SAMPLER_2D)
                {
                    glBindTextureUnit(unit, value is Texture { Destroyed: false } texture ? texture.Handle : 0);
                    glUniform1i(location, unit++);
                    continue;
                }
                if (material.Values.GetValueOrDefault(name.Replace("_TexelSize", "")) is Texture map)
                    value = new[] { 1f / map.width, 1f / map.height, map.width, map.height };
                float[] floats = (float[])value ?? new float[4];
                if (type == FLOAT) glUniform1fv(location, 1, floats);
                else if (type == FLOAT_VEC3) glUniform3fv(location, 1, floats);
                else if (type == FLOAT_VEC4) glUniform4fv(location, floats.Length / 4, floats);
                else if (value != null) glUniformMatrix4fv(location, 1, true, floats);
            }
            float GetRenderState(string token) => token.StartsWith("_") ? material.GetFloat(token) : float.Parse(token);
            if (GetRenderState(blend) == 0) glDisable(BLEND);
            else glEnable(BLEND);
            glBlendFunc(1, GetRenderState(blend) == (int)UnityEngine.Rendering.BlendMode.SrcAlpha ? SRC_ALPHA : 1);
            glDepthMask(GetRenderState(writesDepth) != 0);
            glDepthFunc(!testsDepth ? ALWAYS : reversed ? GEQUAL : LEQUAL);
        }

        void LinkProgram()
        {
            program = glCreateProgram();
            foreach (var (kind, suffix) in new[] { (VERTEX_SHADER, "vert"), (FRAGMENT_SHADER, "frag") })
            {
                int shader = glCreateShader(kind);
                glShaderSource(shader, 1, new[] { File.ReadAllText($"{stem}.{suffix}") }, null);
                glCompileShader(shader);
                glAttachShader(program, shader);
            }
            glLinkProgram(program);
            var text = new StringBuilder(4096);
            glGetProgramiv(program, LINK_STATUS, out int linked);
            glGetProgramInfoLog(program, text.Capacity, out _, text);
            if (linked == 0) throw new InvalidOperationException($"{stem}: {text}");
            glGetProgramiv(program, ACTIVE_UNIFORMS, out int count);
            for (int index = 0; index < count; index++)
            {
                glGetActiveUniform(program, index, text.Capacity, out _, out _, out int type, text);
                uniforms.Add(
                    (text.ToString().Split('.').Last().Split('[') [0], glGetUniformLocation(program, text.ToString()),
                     type));
            }
        }
    }
}
