// Headless OpenGL 4.5. On a machine without a GPU, it runs on Mesa's llvmpipe.
using System;
using System.Runtime.InteropServices;
using System.Text;

namespace StandIn
{
    static class Gl
    {
        public const int
            TRIANGLES = 0x4, LEQUAL = 0x203, GEQUAL = 0x206, ALWAYS = 0x207, SRC_ALPHA = 0x302, DEPTH_TEST = 0xB71,
            BLEND = 0xBE2, SCISSOR_TEST = 0xC11, PACK_ALIGNMENT = 0xD05, TEXTURE_2D = 0xDE1, UNSIGNED_BYTE = 0x1401,
            UNSIGNED_INT = 0x1405, FLOAT = 0x1406, COLOR = 0x1800, DEPTH = 0x1801, RED = 0x1903, RGBA = 0x1908,
            NEAREST = 0x2600, LINEAR = 0x2601, LINEAR_MIPMAP_LINEAR = 0x2703, TEXTURE_MAG_FILTER = 0x2800,
            TEXTURE_MIN_FILTER = 0x2801, TEXTURE_WRAP_S = 0x2802, TEXTURE_WRAP_T = 0x2803, REPEAT = 0x2901,
            RGBA8 = 0x8058, CLAMP_TO_EDGE = 0x812F, DEPTH_COMPONENT24 = 0x81A6, RG = 0x8227, R8 = 0x8229,
            R32F = 0x822E, RG32F = 0x8230, RGBA32F = 0x8814, RGBA16F = 0x881A, ARRAY_BUFFER = 0x8892,
            ELEMENT_ARRAY_BUFFER = 0x8893, STATIC_DRAW = 0x88E4, FRAGMENT_SHADER = 0x8B30, VERTEX_SHADER = 0x8B31,
            FLOAT_VEC3 = 0x8B51, FLOAT_VEC4 = 0x8B52, SAMPLER_2D = 0x8B5E, LINK_STATUS = 0x8B82,
            ACTIVE_UNIFORMS = 0x8B86, SRGB8_ALPHA8 = 0x8C43, LOWER_LEFT = 0x8CA1, DEPTH_COMPONENT32F = 0x8CAC,
            COLOR_ATTACHMENT0 = 0x8CE0, DEPTH_ATTACHMENT = 0x8D00, FRAMEBUFFER = 0x8D40,
            NEGATIVE_ONE_TO_ONE = 0x935E, ZERO_TO_ONE = 0x935F;
        const string Library = "libGL.so.1", Egl = "libEGL.so.1";
        static bool started;

        public static void EnsureContext()
        {
            if (started) return;
            const int surfaceless = 0x31DD, openGl = 0x30A2, major = 0x3098, minor = 0x30FB, end = 0x3038;
            nint display = eglGetPlatformDisplay(surfaceless, 0, 0);
            started = eglInitialize(display, 0, 0) && eglBindAPI(openGl)
                && eglMakeCurrent(display, 0, 0, eglCreateContext(display, 0, 0, new[] { major, 4, minor, 5, end }));
            if (!started) throw new InvalidOperationException("EGL gives no OpenGL 4.5 context.");
            glEnable(DEPTH_TEST);
            glEnable(SCISSOR_TEST);
            glPixelStorei(PACK_ALIGNMENT, 1);
        }

        public static void RequireNoError()
        {
            if (glGetError() is int error and not 0) throw new InvalidOperationException($"OpenGL error {error:x}.");
        }

        [DllImport(Egl)] static extern nint eglGetPlatformDisplay(int platform, nint native, nint attributes);
        [DllImport(Egl)] static extern bool eglInitialize(nint display, nint major, nint minor);
        [DllImport(Egl)] static extern bool eglBindAPI(int api);
        [DllImport(Egl)] static extern nint eglCreateContext(nint display, nint config, nint shared, int[] attributes);
        [DllImport(Egl)] static extern bool eglMakeCurrent(nint display, nint draw, nint read, nint context);

        [DllImport(Library)] public static extern void glEnable(int capability);
        [DllImport(Library)] public static extern void glDisable(int capability);
        [DllImport(Library)] public static extern int glGetError();
        [DllImport(Library)] public static extern void glPixelStorei(int name, int value);
        [DllImport(Library)] public static extern void glGenVertexArrays(int count, out int array);
        [DllImport(Library)] public static extern void glBindVertexArray(int array);
        [DllImport(Library)] public static extern void glGenBuffers(int count, out int buffer);
        [DllImport(Library)] public static extern void glDeleteBuffers(int count, int[] buffers);
        [DllImport(Library)] public static extern void glBindBuffer(int target, int buffer);
        [DllImport(Library)] public static extern void glBufferData(int target, nint size, ref byte data, int usage);
        [DllImport(Library)] public static extern void glEnableVertexAttribArray(int index);
        [DllImport(Library)]
        public static extern void glVertexAttribPointer(
            int index, int size, int type, bool normalized, int stride, nint offset);
        [DllImport(Library)] public static extern void glGenTextures(int count, out int texture);
        [DllImport(Library)] public static extern void glDeleteTextures(int count, ref int texture);
        [DllImport(Library)] public static extern void glBindTexture(int target, int texture);
        [DllImport(Library)] public static extern void glBindTextureUnit(int unit, int texture);
        [DllImport(Library)]
        public static extern void glTexStorage2D(int target, int levels, int format, int width, int height);
        [DllImport(Library)] public static extern void glTexParameteri(int target, int name, int value);
        [DllImport(Library)]
        public static extern void glTexSubImage2D(
            int target, int level, int x, int y, int width, int height, int format, int type, byte[] data);
        [DllImport(Library)] public static extern void glGenerateMipmap(int target);
        [DllImport(Library)]
        public static extern void glReadPixels(int x, int y, int width, int height, int format, int type, byte[] data);
        [DllImport(Library)] public static extern void glGenFramebuffers(int count, out int framebuffer);
        [DllImport(Library)] public static extern void glBindFramebuffer(int target, int framebuffer);
        [DllImport(Library)]
        public static extern void glFramebufferTexture(int target, int attachment, int texture, int level);
        [DllImport(Library)] public static extern int glCreateProgram();
        [DllImport(Library)] public static extern int glCreateShader(int kind);
        [DllImport(Library)]
        public static extern void glShaderSource(int shader, int count, string[] sources, int[] lengths);
        [DllImport(Library)] public static extern void glCompileShader(int shader);
        [DllImport(Library)] public static extern void glAttachShader(int program, int shader);
        [DllImport(Library)] public static extern void glLinkProgram(int program);
        [DllImport(Library)] public static extern void glGetProgramiv(int program, int name, out int value);
        [DllImport(Library)]
        public static extern void glGetProgramInfoLog(int program, int bufferSize, out int length, StringBuilder log);
        [DllImport(Library)]
        public static extern void glGetActiveUniform(
            int program, int index, int bufferSize, out int length, out int size, out int type, StringBuilder name);
        [DllImport(Library)] public static extern int glGetUniformLocation(int program, string name);
        [DllImport(Library)] public static extern void glUseProgram(int program);
        [DllImport(Library)] public static extern void glUniform1i(int location, int value);
        [DllImport(Library)] public static extern void glUniform1fv(int location, int count, float[] values);
        [DllImport(Library)] public static extern void glUniform3fv(int location, int count, float[] values);
        [DllImport(Library)] public static extern void glUniform4fv(int location, int count, float[] values);
        [DllImport(Library)]
        public static extern void glUniformMatrix4fv(int location, int count, bool transpose, float[] values);
        [DllImport(Library)] public static extern void glBlendFunc(int source, int destination);
        [DllImport(Library)] public static extern void glDepthMask(bool writes);
        [DllImport(Library)] public static extern void glDepthFunc(int test);
        [DllImport(Library)] public static extern void glViewport(int x, int y, int width, int height);
        [DllImport(Library)] public static extern void glScissor(int x, int y, int width, int height);
        [DllImport(Library)] public static extern void glClipControl(int origin, int depth);
        [DllImport(Library)] public static extern void glClearBufferfv(int buffer, int index, float[] value);
        [DllImport(Library)] public static extern void glDrawElements(int mode, int count, int type, nint offset);
    }
}
