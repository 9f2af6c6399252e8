using System;
using System.Buffers.Binary;
using System.IO;
using System.Runtime.InteropServices;
using System.Text;

namespace Fogtown.Core
{
    /// <summary>A bidirectional byte stream.</summary>
    public interface ILink : IDisposable
    {
        /// <returns>The number of bytes read: 0 if none is available yet, and -1 at the end of the stream.</returns>
        int Read(byte[] buffer, int offset, int maxCount);

        void Write(byte[] data, int length);
    }

    /// <summary>docs/protocol.md is the specification; pycontrol/engines/unity/protocol.py matches it.</summary>
    public static class Framing
    {
        public const int Version = 2, HeaderBytes = 12, MaxBodyBytes = 1 << 30, MaxFields = 256, MaxRank = 4;
        public const uint Magic = 0x54474F46; // "FOGT"

        static readonly int[] elementSizes = { 1, 1, 2, 4, 4, 8 };

        public static int GetElementSize(FieldType type) => elementSizes[(int)type];
    }

    /// <summary>Assembles messages from partial reads. Malformed framing throws InvalidDataException.</summary>
    public sealed class MessageReader
    {
        byte[] buffer = new byte[1 << 16];
        int receivedBytes, expectedBytes = Framing.HeaderBytes;

        public bool HasEnded { get; private set; }

        public bool IsWithinMessage => receivedBytes > 0;

        /// <returns>A message that is valid until the next call, or null if no complete one has arrived.</returns>
        public Message Poll(ILink link, int maxBodyBytes)
        {
            while (receivedBytes < expectedBytes)
            {
                // The buffer grows with the bytes received, not with the size that the header declares.
                if (receivedBytes == buffer.Length)
                    Array.Resize(ref buffer, (int)Math.Min(2L * receivedBytes, expectedBytes));
                int count = link.Read(buffer, receivedBytes, Math.Min(expectedBytes, buffer.Length) - receivedBytes);
                HasEnded = count < 0;
                if (count <= 0) return null;
                receivedBytes += count;
                if (receivedBytes == Framing.HeaderBytes) expectedBytes += ReadBodySize(maxBodyBytes);
            }
            Message message = ParseBody(buffer.AsMemory(Framing.HeaderBytes, expectedBytes - Framing.HeaderBytes));
            (receivedBytes, expectedBytes) = (0, Framing.HeaderBytes);
            return message;
        }

        int ReadBodySize(int maxBodyBytes)
        {
            int version = BinaryPrimitives.ReadUInt16LittleEndian(buffer.AsSpan(4));
            uint size = BinaryPrimitives.ReadUInt32LittleEndian(buffer.AsSpan(8));
            if (BinaryPrimitives.ReadUInt32LittleEndian(buffer) != Framing.Magic)
                throw new InvalidDataException("does not use fogtown's protocol");
            if (version != Framing.Version)
                throw new InvalidDataException($"uses version {version} of the protocol, not {Framing.Version}");
            if (size > maxBodyBytes)
                throw new InvalidDataException($"sent a message of {size} bytes, over the limit of {maxBodyBytes}");
            return (int)size;
        }

        Message ParseBody(ReadOnlyMemory<byte> body)
        {
            var message = new Message((MessageKind)BinaryPrimitives.ReadUInt16LittleEndian(buffer.AsSpan(6)));
            if (!Enum.IsDefined(typeof(MessageKind), message.Kind))
                throw new InvalidDataException($"sent a message of unknown kind {message.Kind}");
            while (!body.IsEmpty)
            {
                var fieldHeader = ReadBytes(ref body, 3).Span;
                var type = (FieldType)fieldHeader[1];
                var shape = new int[fieldHeader[2]];
                if (type > FieldType.Float64 || shape.Length > Framing.MaxRank)
                    throw new InvalidDataException("sent a field of unknown type or of too many dimensions");
                string name = Encoding.UTF8.GetString(ReadBytes(ref body, fieldHeader[0]).Span);
                double size = Framing.GetElementSize(type), sizeIfNotEmpty = 1;
                for (int axis = 0; axis < shape.Length; axis++)
                {
                    uint dimension = BinaryPrimitives.ReadUInt32LittleEndian(ReadBytes(ref body, 4).Span);
                    (shape[axis], size, sizeIfNotEmpty) =
                        ((int)dimension, size * dimension, sizeIfNotEmpty * Math.Max(dimension, 1));
                }
                var data = ReadBytes(ref body, sizeIfNotEmpty > Framing.MaxBodyBytes ? sizeIfNotEmpty : size);
                if (!message.TryAdd(name, type, shape, data))
                    throw new InvalidDataException($"sent a message with '{name}' twice, or with too many fields");
            }
            return message;
        }

        static ReadOnlyMemory<byte> ReadBytes(ref ReadOnlyMemory<byte> body, double size)
        {
            if (size > body.Length)
                throw new InvalidDataException("sent a field that runs past the end of its message");
            var bytes = body.Slice(0, (int)size);
            body = body.Slice((int)size);
            return bytes;
        }
    }

    /// <summary>Serializes a message into one buffer, which is reused across frames.</summary>
    public sealed class MessageWriter
    {
        byte[] buffer = new byte[1 << 12];
        int length;

        public void BeginMessage(MessageKind kind)
        {
            length = Framing.HeaderBytes;
            BinaryPrimitives.WriteUInt32LittleEndian(buffer, Framing.Magic);
            BinaryPrimitives.WriteUInt16LittleEndian(buffer.AsSpan(4), Framing.Version);
            BinaryPrimitives.WriteUInt16LittleEndian(buffer.AsSpan(6), (ushort)kind);
        }

        public void AddText(string name, string text)
        {
            byte[] bytes = Encoding.UTF8.GetBytes(text);
            bytes.CopyTo(AddField(name, FieldType.Text, bytes.Length));
        }

        // Each returns the field's data span, which the caller must fill before it adds another field.
        public Span<byte> AddBytes(string name, params int[] shape) => AddField(name, FieldType.UInt8, shape);

        public Span<int> AddIntegers(string name, params int[] shape) =>
            MemoryMarshal.Cast<byte, int>(AddField(name, FieldType.Int32, shape));

        public Span<float> AddFloats(string name, params int[] shape) =>
            MemoryMarshal.Cast<byte, float>(AddField(name, FieldType.Float32, shape));

        public void SendTo(ILink link)
        {
            BinaryPrimitives.WriteInt32LittleEndian(buffer.AsSpan(8), length - Framing.HeaderBytes);
            link.Write(buffer, length);
        }

        Span<byte> AddField(string name, FieldType type, params int[] shape)
        {
            int size = Framing.GetElementSize(type);
            foreach (int dimension in shape) size = checked(size * dimension);
            int start = length + 3 + name.Length + 4 * shape.Length, end = checked(start + size);
            if (end > buffer.Length) Array.Resize(ref buffer, end + end / 4);
            Span<byte> fieldHeader = buffer.AsSpan(length);
            (fieldHeader[0], fieldHeader[1], fieldHeader[2]) = ((byte)name.Length, (byte)type, (byte)shape.Length);
            Encoding.ASCII.GetBytes(name.AsSpan(), fieldHeader.Slice(3));
            MemoryMarshal.AsBytes(shape.AsSpan()).CopyTo(fieldHeader.Slice(3 + name.Length));
            length = end;
            return buffer.AsSpan(start, size);
        }
    }
}
