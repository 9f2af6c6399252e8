using System;
using System.Security.Cryptography;
using System.Text;
using System.Text.RegularExpressions;

namespace Fogtown.Core
{
    /// <summary>The secret that the side that connects presents to the side that listens.</summary>
    public static class AccessToken
    {
        public const string Variable = "FOGTOWN_PLAYER_TOKEN";

        /// <returns>Null if the variable is not set.</returns>
        public static string ReadEnvironment()
        {
            string token = Environment.GetEnvironmentVariable(Variable);
            if (string.IsNullOrEmpty(token)) return null;
            return Regex.IsMatch(token, @"\A[A-Za-z0-9_-]{16,128}\z")
                ? token
                : throw new RequestException($"{Variable} must be 16 to 128 letters, digits, hyphens or underscores");
        }

        public static string Generate()
        {
            var bytes = new byte[24];
            using var generator = RandomNumberGenerator.Create();
            generator.GetBytes(bytes);
            return BitConverter.ToString(bytes).Replace("-", "").ToLowerInvariant();
        }

        /// <summary>Whether the message is AUTHENTICATE and holds the token. It compares in constant time.</summary>
        public static bool IsPresentedBy(Message message, string token)
        {
            try
            {
                return message.Kind == MessageKind.Authenticate && CryptographicOperations.FixedTimeEquals(
                    Encoding.UTF8.GetBytes(message.ReadText("token")), Encoding.UTF8.GetBytes(token));
            }
            catch (RequestException)
            {
                return false;
            }
        }
    }
}
