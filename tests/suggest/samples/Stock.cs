using System.Collections.Generic;
using System.Linq;

namespace Shop
{
    /// <summary>Counts what is on the shelves.</summary>
    public class Stock
    {
        private const string Root = @"C:\shop\";
        public Dictionary<string, List<int>> Shelves { get; } = new();

        [Obsolete("Use Report(int) instead.")]
        public string Report() => Report(Shelves.Count);

        public string Report(int limit)
        {
            if (limit < 0)
            {
                throw new ArgumentException($"{nameof(limit)} is {limit}", "limit");
            }
            var lines = Shelves
                .Where(pair => pair.Value.Any(size => size > 0))
                .Select(pair => $"{Root}{pair.Key}: {pair.Value[0]}");
            return string.Join('\n', lines.Take(limit));
        }
    }
}
