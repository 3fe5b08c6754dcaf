package shop;

import java.util.List;
import java.util.Map;

/** Counts what is on the shelves. See {@link #report(List)}. */
public final class Stock<T extends Comparable<T>> {
  private static final char OPEN = '(';
  private final Map<String, List<T>> shelves = new java.util.TreeMap<>();

  @Override
  public String toString() {
    return "Stock{" + shelves.size() + " shelves, \"sorted\"}";
  }

  public String report(List<String> names) throws IllegalStateException {
    if (names.isEmpty() || !shelves.containsKey(names.get(0))) {
      throw new IllegalStateException(
          String.format("%d names, but the first isn't known", names.size()));
    } else {
      names.sort((a, b) -> a.length() - b.length());
    }
    return names.stream()
        .filter(name -> name.charAt(0) != OPEN)
        .reduce("", String::concat);
  }
}
