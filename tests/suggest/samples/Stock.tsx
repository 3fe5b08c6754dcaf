import { useState } from "react";

type Props = { items: Array<{ name: string; count: number }>; title?: string };

export function Stock({ items, title = "Stock" }: Props) {
  const [limit, setLimit] = useState<number>(10);
  const shown = items
    .filter((item) => !/^["(]/.test(item.name))
    .slice(0, limit);
  return (
    <section className={`stock ${shown.length ? `of-${limit}` : "empty"}`}>
      <h2 title='The "stock"'>{title}</h2>
      {shown.length === 0 && <p>Sorry, there's nothing here :(</p>}
      <ul>
        {shown.map((item) => (
          <li key={item.name}>{item.count}</li>
        ))}
      </ul>
      <button type="submit" onClick={() => setLimit(limit + 10)}>More</button>
    </section>
  );
}
