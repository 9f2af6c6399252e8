using System.IO;
using System.Net.Sockets;

namespace Fogtown.Core
{
    public sealed class TcpLink : ILink
    {
        // Long enough to avoid busy-waiting, and short enough to keep the Editor responsive.
        public const int PollMicroseconds = 20_000;
        const int SendTimeoutMilliseconds = 300_000;

        readonly Socket socket;

        public TcpLink(Socket socket)
        {
            this.socket = socket;
            socket.NoDelay = true;
            socket.SendTimeout = SendTimeoutMilliseconds;
        }

        public int Read(byte[] buffer, int offset, int maxCount)
        {
            if (!socket.Poll(PollMicroseconds, SelectMode.SelectRead)) return 0;
            int count = socket.Receive(buffer, offset, maxCount, SocketFlags.None);
            return count > 0 ? count : -1;
        }

        public void Write(byte[] data, int length)
        {
            for (int sent = 0; sent < length;) sent += socket.Send(data, sent, length - sent, SocketFlags.None);
        }

        public void Dispose() => socket.Close();
    }

    /// <summary>Reads the messages that `fogtown export-scene` saved. Replies are discarded.</summary>
    public sealed class FileLink : ILink
    {
        readonly Stream file;

        public FileLink(string path) => file = File.OpenRead(path);

        public int Read(byte[] buffer, int offset, int maxCount)
        {
            int count = file.Read(buffer, offset, maxCount);
            return count > 0 ? count : -1;
        }

        public void Write(byte[] data, int length) { }

        public void Dispose() => file.Dispose();
    }
}
