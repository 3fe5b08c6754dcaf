<?php

namespace Shop;

/** Counts what is on the shelves. */
final class Stock
{
    private array $units = [
        'mass' => ['g', 'kg'],
        'volume' => ['ml', 'l'],
    ];

    public function report(array $items, int $limit = 10): string
    {
        if (!isset($items['first']) || count($items) > $limit) {
            throw new \RangeException("There aren't {$limit} items (or fewer).");
        }
        $lines = array_map(function ($item) {
            return sprintf('%s: %d', $item['name'], $item['count']);
        }, $items);
        return implode("\n", $lines);
    }
}
