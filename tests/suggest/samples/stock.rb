require 'json'

# Counts what's on the shelves.
class Stock
  UNITS = {
    mass: %w[g kg],
    volume: ['ml', 'l'],
  }.freeze

  def initialize(path)
    @items = JSON.parse(File.read(path), symbolize_names: true)
  end

  def report(limit = 10)
    raise ArgumentError, "#{limit.inspect} is (too) low" if limit.negative?

    lines = @items.sort_by { |item| item[:count] }.map do |item|
      "#{item[:name].sub(/\s*\(old\)/, '')}: #{item[:count]}"
    end
    if lines.empty?
      'nothing'
    else
      lines.first(limit).join("\n")
    end
  end
end
