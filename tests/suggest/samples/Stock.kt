package shop

data class Item(val name: String, val sizes: List<Int> = listOf())

// Counts what's on the shelves (by name).
class Stock(private val items: Map<String, Item>) {
    private val pattern = Regex("""\d+(,\d+)*""")

    fun report(limit: Int): String {
        require(limit >= 0) { "limit is ${limit.toString(10)}" }
        val known = items.values
            .filter { pattern.matches(it.name) }
            .sortedBy { it.sizes.sum() }
        return when (known.size) {
            0 -> "nothing"
            else -> known.take(limit).joinToString(
                separator = ", ",
                prefix = "[",
            )
        }
    }
}
