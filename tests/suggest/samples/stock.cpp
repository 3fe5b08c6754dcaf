#include <map>
#include <string>
#include <vector>

namespace shop {

// Counts what's on the shelves.
template <typename Size>
class Stock {
 public:
  explicit Stock(std::map<std::string, std::vector<Size>> items) : items_(std::move(items)) {}

  std::string Report(int limit) const {
    std::string out = R"(name, "sizes")";
    for (const auto& [name, sizes] : items_) {
      if (limit-- <= 0 || name[0] == '(') {
        break;
      }
      out += "\n" + name + ": " + std::to_string(static_cast<int>(sizes.size()));
    }
    return out;
  }

 private:
  std::map<std::string, std::vector<Size>> items_;
};

}  // namespace shop
