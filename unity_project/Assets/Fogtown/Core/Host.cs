using System;
using System.Net;
using System.Net.Sockets;

namespace Fogtown.Core
{
    /// <summary>Connects to controllers as the command line specifies, and serves them one at a time.</summary>
    public sealed class Host : IDisposable
    {
        public const int DefaultPort = 5710;

        readonly IRenderBackend backend;
        readonly Action<string> log;
        readonly TcpListener listener;
        readonly string token;
        Session session;

        /// <param name="sideChannel">The link to an ML-Agents controller, or null if none is connected.</param>
        public Host(string[] arguments, IRenderBackend backend, ILink sideChannel, Action<string> log)
        {
            (this.backend, this.log) = (backend, log);
            string environmentToken = AccessToken.ReadEnvironment();
            token = environmentToken ?? AccessToken.Generate();
            if (sideChannel != null) session = new Session(backend, sideChannel, log, offeredToken: token);
            else if (GetOption(arguments, "--mlagents-port") != null)
                throw new RequestException(
                    "ML-Agents did not connect. Was this player built by `fogtown unity build --mlagents`?");
            else if (GetOption(arguments, "--fogtown-controller") is string port)
            {
                var socket = new Socket(AddressFamily.InterNetwork, SocketType.Stream, ProtocolType.Tcp);
                socket.Connect(IPAddress.Loopback, int.Parse(port));
                session = new Session(backend, new TcpLink(socket), log, offeredToken: token);
            }
            else
            {
                string portOption = GetOption(arguments, "--fogtown-port");
                listener =
                    new TcpListener(IPAddress.Loopback, portOption == null ? DefaultPort : int.Parse(portOption));
                listener.Start();
                string tokenSuffix = environmentToken == null ? $"/token={token}" : "";
                log($"Listening. Use: --engine unity --connect {listener.LocalEndpoint}{tokenSuffix}");
            }
        }

        public static string GetOption(string[] arguments, string name)
        {
            int index = Array.IndexOf(arguments, name);
            return index >= 0 && index + 1 < arguments.Length ? arguments[index + 1] : null;
        }

        /// <summary>Call once per frame.</summary>
        /// <returns>False once the controller that launched this player has disconnected.</returns>
        public bool ProcessMessages()
        {
            if (session == null && listener != null
                && listener.Server.Poll(TcpLink.PollMicroseconds, SelectMode.SelectRead))
                session = new Session(backend, new TcpLink(listener.AcceptSocket()), log, requiredToken: token);
            if (session != null && !session.ProcessMessages())
            {
                session.Dispose();
                session = null;
            }
            return session != null || listener != null;
        }

        public void Dispose()
        {
            session?.Dispose();
            listener?.Stop();
        }
    }
}
