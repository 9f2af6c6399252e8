using System;
using System.Collections.Generic;
using System.Linq;
using System.Runtime.InteropServices;
using System.Text;

namespace Fogtown.Core
{
    public enum MessageKind
    {
        Hello = 1, Error, Done, Begin, Texture, Material, Mesh, Scene, Open, Frame, Capture, Authenticate,
    }

    public enum FieldType { Text, UInt8, UInt16, Int32, Float32, Float64 }

    /// <summary>A request that is invalid or unsupported. The message is sent to the controller.</summary>
    public sealed class RequestException : Exception
    {
        public RequestException(string reason) : base(reason) { }
    }

    /// <summary>Named arrays. It tracks which were read, so that a new field is never silently ignored.</summary>
    public sealed class Message
    {
        /// <summary>In an expected shape, matches a dimension of any length.</summary>
        public const int AnyLength = -1;

        readonly Dictionary<string, (FieldType Type, int[] Shape, ReadOnlyMemory<byte> Data)> fields = new();
        readonly HashSet<string> unread = new();

        public Message(MessageKind kind) => Kind = kind;

        public MessageKind Kind { get; }

        public string[] UnreadFields => unread.OrderBy(name => name, StringComparer.Ordinal).ToArray();

        public bool TryAdd(string name, FieldType type, int[] shape, ReadOnlyMemory<byte> data) =>
            fields.Count < Framing.MaxFields && fields.TryAdd(name, (type, shape, data)) && unread.Add(name);

        public bool HasField(string name) => fields.ContainsKey(name);

        public int[] GetShape(string name) =>
            fields.TryGetValue(name, out var field) ? field.Shape : throw new RequestException($"it lacks '{name}'");

        /// <summary>Marks fields that a rasteriser does not need, and their nested fields, as read.</summary>
        public void Ignore(params string[] names) =>
            unread.RemoveWhere(field => names.Any(name => field == name || field.Split('.')[0] == name));

        public void RequireAllRead()
        {
            if (unread.Count > 0) throw CreateUnknownFieldError(UnreadFields[0]);
        }

        public static RequestException CreateUnknownFieldError(string name) =>
            new RequestException($"this player does not support the field '{name}'; run `fogtown unity build` again");

        public string ReadText(string name)
        {
            var data = ReadField(name, new[] { AnyLength }, out var type);
            return type == FieldType.Text
                ? Encoding.UTF8.GetString(data)
                : throw new RequestException($"'{name}' is not text");
        }

        public float ReadFloat(string name) => ReadFloats(name)[0];

        public int ReadInteger(string name, int min, int max) => ReadIntegers(name, min, max)[0];

        public float[] ReadFloats(string name, params int[] shape)
        {
            var data = ReadField(name, shape, out var type);
            float[] values;
            if (type == FieldType.Float32) values = MemoryMarshal.Cast<byte, float>(data).ToArray();
            else if (type == FieldType.Float64)
                values = Array.ConvertAll(MemoryMarshal.Cast<byte, double>(data).ToArray(), value => (float)value);
            else values =
                Array.ConvertAll(ReadIntegers(name, int.MinValue, int.MaxValue, shape), value => (float)value);
            foreach (float value in values)
                if (!float.IsFinite(value)) throw new RequestException($"'{name}' holds numbers that are not finite");
            return values;
        }

        public int[] ReadIntegers(string name, int min, int max, params int[] shape)
        {
            var data = ReadField(name, shape, out var type);
            int[] values = type switch
            {
                FieldType.UInt8 => Array.ConvertAll(data.ToArray(), value => (int)value),
                FieldType.UInt16 => Array.ConvertAll(MemoryMarshal.Cast<byte, ushort>(data).ToArray(), v => (int)v),
                FieldType.Int32 => MemoryMarshal.Cast<byte, int>(data).ToArray(),
                _ => throw new RequestException($"'{name}' is of the wrong type, {type}"),
            };
            foreach (int value in values)
                if (value < min || value > max)
                    throw new RequestException($"'{name}' holds {value}, which is outside {min} to {max}");
            return values;
        }

        public ReadOnlySpan<byte> ReadBytes(string name, params int[] shape)
        {
            var data = ReadField(name, shape, out var type);
            return type == FieldType.UInt8
                ? data
                : throw new RequestException($"'{name}' is of the wrong type, {type}");
        }

        ReadOnlySpan<byte> ReadField(string name, int[] shape, out FieldType type)
        {
            int[] actualShape = GetShape(name);
            if (actualShape.Length != shape.Length
                || shape.Where((dimension, axis) => dimension != AnyLength && dimension != actualShape[axis]).Any())
                throw new RequestException($"'{name}' has the wrong shape, ({string.Join(", ", actualShape)})");
            unread.Remove(name);
            type = fields[name].Type;
            return fields[name].Data.Span;
        }
    }
}
