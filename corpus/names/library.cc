// The standard library, whose instantiations give thousands of real names. Compiled, never run.
#include <algorithm>
#include <functional>
#include <map>
#include <memory>
#include <mutex>
#include <string>
#include <variant>
#include <vector>

using Value = std::variant<int, std::string, std::vector<double>>;

std::size_t measure(std::map<std::string, Value> &table, std::function<void(int)> &report)
{
    static std::once_flag once;
    std::call_once(once, [&] { table.emplace("answer", 42); });

    std::vector<std::shared_ptr<std::size_t>> sizes;
    for (auto &[key, value] : table)
        sizes.push_back(std::make_shared<std::size_t>(
            std::visit([](const auto &held) { return sizeof held; }, value)));
    std::sort(sizes.begin(), sizes.end(), [](auto &a, auto &b) { return *a < *b; });

    report = std::bind([](int, const std::string &) {}, std::placeholders::_1, "bound");
    return sizes.size();
}
