// Package stock counts what is on the shelves.
package stock

import (
	"fmt"
	"sort"
	"strings"
)

type Item struct {
	Name  string `json:"name,omitempty"`
	Count int    `json:"count"`
}

var units = map[string][]string{
	"mass":   {"g", "kg"},
	"volume": {"ml", "l"},
}

const query = `SELECT name
FROM items WHERE count < (?)`

// Report lists the items, fewest first (ties keep their order).
func Report(items []Item, limit int) (string, error) {
	if limit < 0 || limit > len(items) {
		return "", fmt.Errorf("limit %d isn't in [0, %d]", limit, len(items))
	}
	sort.SliceStable(items, func(i, j int) bool {
		return items[i].Count < items[j].Count
	})
	var out strings.Builder
	for _, item := range items[:limit] {
		out.WriteString(fmt.Sprintf("%q: %d", item.Name, item.Count))
		out.WriteByte('\n')
	}
	return out.String(), nil
}
