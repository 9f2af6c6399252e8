// Meshes and textures, backed by OpenGL objects.
using System;
using System.Linq;
using System.Runtime.InteropServices;
using StandIn;
using Unity.Collections;
using UnityEngine.Rendering;
using static StandIn.Gl;

namespace UnityEngine
{
    public sealed class Mesh : Object
    {
        internal SubMeshDescriptor[] Submeshes = new SubMeshDescriptor[0];
        internal int VertexArray;
        internal bool IsReadable = true;
        readonly int[] buffers = new int[2];
        VertexAttributeDescriptor[] layout;
        int vertexCount, indexCount;

        public Bounds bounds { get; set; }

        public void SetVertexBufferParams(int vertexCount, params VertexAttributeDescriptor[] attributes)
        {
            if (!attributes.SequenceEqual(attributes.OrderBy(descriptor => descriptor.attribute)))
                throw new ArgumentException("Attributes are out of order.");
            (this.vertexCount, layout) = (vertexCount, attributes);
        }

        public void SetIndexBufferParams(int indexCount, IndexFormat format) => this.indexCount = indexCount;

        public void SetVertexBufferData<T>(
            T[] data, int dataStart, int meshBufferStart, int count, int stream = 0,
            MeshUpdateFlags flags = MeshUpdateFlags.Default)
            where T : struct
        {
            int stride = 4 * layout.Sum(descriptor => descriptor.dimension), offset = 0;
            EnsureContext();
            glGenVertexArrays(1, out VertexArray);
            glBindVertexArray(VertexArray);
            UploadBuffer(0, ARRAY_BUFFER, data.AsSpan(dataStart, count), vertexCount * stride);
            foreach (VertexAttributeDescriptor descriptor in layout)
            {
                glEnableVertexAttribArray((int)descriptor.attribute);
                glVertexAttribPointer((int)descriptor.attribute, descriptor.dimension, FLOAT, false, stride, offset);
                offset += 4 * descriptor.dimension;
            }
        }

        public void SetIndexBufferData<T>(
            T[] data, int dataStart, int meshBufferStart, int count, MeshUpdateFlags flags = MeshUpdateFlags.Default)
            where T : struct => UploadBuffer(1, ELEMENT_ARRAY_BUFFER, data.AsSpan(dataStart, count), 4 * indexCount);

        public void SetSubMeshes(SubMeshDescriptor[] desc, MeshUpdateFlags flags = MeshUpdateFlags.Default) =>
            Submeshes = desc;

        public void UploadMeshData(bool markNoLongerReadable) => IsReadable = !markNoLongerReadable;

        internal override void ReleaseResources() => glDeleteBuffers(2, buffers);

        void UploadBuffer<T>(int buffer, int target, Span<T> data, int expectedBytes) where T : struct
        {
            Span<byte> bytes = MemoryMarshal.AsBytes(data);
            if (bytes.Length != expectedBytes) throw new ArgumentException("The data does not fill the buffer.");
            glGenBuffers(1, out buffers[buffer]);
            glBindBuffer(target, buffers[buffer]);
            glBufferData(target, bytes.Length, ref bytes[0], STATIC_DRAW);
        }
    }

    public class Texture : Object
    {
        internal int Handle, Levels = 1;

        public virtual int width { get; set; }
        public virtual int height { get; set; }
        public FilterMode filterMode { get; set; }
        public TextureWrapMode wrapMode { get; set; }
        public int anisoLevel { get; set; }

        internal void Allocate(int format)
        {
            EnsureContext();
            glGenTextures(1, out Handle);
            glBindTexture(TEXTURE_2D, Handle);
            glTexStorage2D(TEXTURE_2D, Levels, format, width, height);
            int filter = filterMode == FilterMode.Point ? NEAREST : LINEAR,
                wrap = wrapMode == TextureWrapMode.Clamp ? CLAMP_TO_EDGE : REPEAT;
            glTexParameteri(TEXTURE_2D, TEXTURE_MAG_FILTER, filter);
            glTexParameteri(TEXTURE_2D, TEXTURE_MIN_FILTER, Levels > 1 ? LINEAR_MIPMAP_LINEAR : filter);
            glTexParameteri(TEXTURE_2D, TEXTURE_WRAP_S, wrap);
            glTexParameteri(TEXTURE_2D, TEXTURE_WRAP_T, wrap);
        }

        internal override void ReleaseResources() => glDeleteTextures(1, ref Handle);
    }

    public sealed class Texture2D : Texture
    {
        internal bool IsReadable = true;
        readonly (int InternalFormat, int Channels, int Type, int Bytes) format;
        readonly byte[] texels;
        bool wasRead;

        public Texture2D(int width, int height, TextureFormat textureFormat, bool mipChain, bool linear)
        {
            (this.width, this.height, Levels) =
                (width, height, mipChain ? (int)Math.Log(2 * Math.Max(width, height) + 1, 2) : 1);
            format = textureFormat switch {
                TextureFormat.RGBA32 =>
                    (linear || Quirks.Has("raw-textures") ? RGBA8 : SRGB8_ALPHA8, RGBA, UNSIGNED_BYTE, 4),
                TextureFormat.R8 => (R8, RED, UNSIGNED_BYTE, 1),
                TextureFormat.RFloat => (R32F, RED, FLOAT, 4),
                TextureFormat.RGFloat => (RG32F, RG, FLOAT, 8),
                _ => (RGBA32F, RGBA, FLOAT, 16),
            };
            texels = new byte[width * height * format.Bytes];
        }

        public void SetPixelData<T>(T[] data, int mipLevel, int sourceDataStartIndex = 0) =>
            Buffer.BlockCopy(data, 0, texels, 0, texels.Length);

        public void Apply(bool updateMipmaps, bool makeNoLongerReadable)
        {
            Allocate(format.InternalFormat);
            glTexSubImage2D(TEXTURE_2D, 0, 0, 0, width, height, format.Channels, format.Type, texels);
            if (updateMipmaps) glGenerateMipmap(TEXTURE_2D);
            IsReadable = !makeNoLongerReadable;
        }

        public void ReadPixels(Rect source, int destX, int destY, bool recalculateMipMaps)
        {
            if (Quirks.Has("blank") || (wasRead && Quirks.IsFrozen)) return;
            RenderTexture.active.Bind();
            glReadPixels(
                (int)source.x, (int)source.y, (int)source.width, (int)source.height, format.Channels, format.Type,
                texels);
            RequireNoError();
            wasRead = true;
        }

        public NativeArray<T> GetRawTextureData<T>() where T : struct => new() { Bytes = texels };
    }

    public class RenderTexture : Texture
    {
        internal Texture Depth;
        readonly int internalFormat;
        int framebuffer;

        public RenderTexture(
            int width, int height, int depth, RenderTextureFormat format, RenderTextureReadWrite readWrite)
        {
            (this.width, this.height) = (width, height);
            internalFormat = format switch
            {
                RenderTextureFormat.R8 => R8,
                RenderTextureFormat.RFloat => R32F,
                RenderTextureFormat.RGFloat => RG32F,
                RenderTextureFormat.ARGBHalf => RGBA16F,
                _ => RGBA32F,
            };
        }

        public static RenderTexture active { get; set; }

        public bool Create()
        {
            Allocate(internalFormat);
            Depth = new Texture { width = width, height = height, wrapMode = TextureWrapMode.Clamp };
            Depth.Allocate(Quirks.Has("reversed-z") ? DEPTH_COMPONENT32F : DEPTH_COMPONENT24);
            glGenFramebuffers(1, out framebuffer);
            Bind();
            glFramebufferTexture(FRAMEBUFFER, COLOR_ATTACHMENT0, Handle, 0);
            glFramebufferTexture(FRAMEBUFFER, DEPTH_ATTACHMENT, Depth.Handle, 0);
            return true;
        }

        internal void Bind() => glBindFramebuffer(FRAMEBUFFER, framebuffer);
    }

    public enum FilterMode { Point = 0, Bilinear = 1, Trilinear = 2 }
    public enum TextureWrapMode { Repeat = 0, Clamp = 1 }
    public enum TextureFormat { RGBA32 = 4, RFloat = 18, RGFloat = 19, RGBAFloat = 20, R8 = 63 }
    public enum RenderTextureFormat { ARGBHalf = 2, ARGBFloat = 11, RGFloat = 12, RFloat = 14, R8 = 16 }
    public enum RenderTextureReadWrite { Linear = 1 }
    public enum MeshTopology { Triangles = 0 }
}

namespace UnityEngine.Rendering
{
    public struct VertexAttributeDescriptor
    {
        public VertexAttributeDescriptor(
            VertexAttribute attribute = VertexAttribute.Position,
            VertexAttributeFormat format = VertexAttributeFormat.Float32, int dimension = 3,
            int stream = 0) => (this.attribute, this.dimension) = (attribute, dimension);

        public VertexAttribute attribute { get; set; }
        public int dimension { get; set; }
    }

    public struct SubMeshDescriptor
    {
        public SubMeshDescriptor(int indexStart, int indexCount, MeshTopology topology = MeshTopology.Triangles)
            : this() => (this.indexStart, this.indexCount) = (indexStart, indexCount);

        public int indexStart { get; set; }
        public int indexCount { get; set; }
        public Bounds bounds { get; set; }
        public int firstVertex { get; set; }
        public int vertexCount { get; set; }
    }

    public enum VertexAttribute
    {
        Position = 0,
        Normal = 1,
        Color = 3,
        TexCoord0 = 4,
        TexCoord3 = 7,
        TexCoord4 = 8,
        TexCoord5 = 9,
        TexCoord6 = 10,
        TexCoord7 = 11
    }
    public enum VertexAttributeFormat { Float32 = 0 }
    public enum IndexFormat { UInt32 = 1 }
    [Flags] public enum MeshUpdateFlags { Default = 0, DontValidateIndices = 1, DontRecalculateBounds = 8 }
}

namespace Unity.Collections
{
    public struct NativeArray<T> where T : struct
    {
        internal byte[] Bytes;

        public readonly ReadOnlySpan<T> AsReadOnlySpan() => MemoryMarshal.Cast<byte, T>(Bytes);
    }
}
