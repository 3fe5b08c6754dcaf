package shop

case class Item(name: String, sizes: List[Int] = Nil)

/** Counts what is on the shelves. */
class Stock(items: Map[String, Item]) {
  private val open = '('

  def report(limit: Int): Either[String, Seq[String]] = {
    if (limit < 0) {
      return Left(s"the limit is ${limit.abs} too low")
    }
    val names = items.values.toSeq
      .sortBy(item => item.sizes.sum)
      .map(_.name.stripPrefix("old "))
    names match {
      case Seq() => Left("""no "items" yet""")
      case _     => Right(names.take(limit))
    }
  }
}
