-- What's on the shelves (and what is not).
CREATE TABLE items (
  id INTEGER PRIMARY KEY,
  name VARCHAR(80) NOT NULL DEFAULT '(none)',
  amount INTEGER
);

INSERT INTO items (id, name, amount) VALUES (1, 'Baker''s flour', 12);

SELECT name, COALESCE(SUM(amount), 0) AS total
FROM items
WHERE id IN (SELECT item_id FROM shelves WHERE label <> 'old')
GROUP BY name
ORDER BY total DESC;
