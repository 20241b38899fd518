#pragma once

#include <bit>
#include <limits>
#include <numeric>
#include <set>
#include <vector>

#include "interfaces/memory/address_range.hpp"

namespace inlay::detail {

/// Items by the memory that they use. A search passes over few others, even where all are blocks
/// of one array and so lie between each other's columns. Empty ranges are left out.
template <class Item>
class AddressIndex {
public:
    void insert(const AddressRange& addresses, const Item& item) {
        if (!addresses.empty()) entries_.insert({key_of(addresses), item});
    }
    void erase(const AddressRange& addresses, const Item& item) {
        if (!addresses.empty()) entries_.erase({key_of(addresses), item});
    }

    /// Those with just these bytes.
    [[nodiscard]] std::vector<Item> at(const AddressRange& addresses) const {
        std::vector<Item> found;
        if (addresses.empty()) return found;
        const Key key = key_of(addresses);
        for (auto entry = seek(key); entry != entries_.end() && entry->first == key; ++entry)
            found.push_back(entry->second);
        return found;
    }

    [[nodiscard]] std::vector<Item> overlapping(const AddressRange& addresses) const {
        std::vector<Item> found;
        for (auto entry = entries_.begin(); entry != entries_.end() && !addresses.empty();) {
            if (const Key next = next_candidate(entry->first, addresses); entry->first < next) {
                entry = seek(next);
                continue;
            }
            if (entry->first.addresses().overlaps(addresses)) found.push_back(entry->second);
            ++entry;
        }
        return found;
    }

private:
    static constexpr Index lowest = std::numeric_limits<Index>::min();

    /// Like ranges that start near each other sort together, by their first byte.
    struct Key {
        Index span = 0;         // from its first byte to its last, rounded up to a power of two
        Index region = lowest;  // where it begins, in such spans
        Index pitch = 0;        // 0 if it has no gaps
        Index reach = 0;        // a line's length, rounded up to a power of two
        Index begin = 0;
        Index length = 0;
        Index lines = 0;

        [[nodiscard]] AddressRange addresses() const {
            return {begin, length, std::max(pitch, length), lines};
        }
        friend auto operator<=>(const Key&, const Key&) = default;
    };

    static Key key_of(AddressRange bytes) {
        const auto round_up = [](Index size) { return Index(std::bit_ceil(std::uint64_t(size))); };
        const Index extent = bytes.end() - bytes.begin;
        if (extent == bytes.length * bytes.lines) bytes = {bytes.begin, extent, 0, 1};
        const Index span = round_up(extent);
        return {span,        bytes.begin / span, bytes.pitch, round_up(bytes.length),
                bytes.begin, bytes.length,       bytes.lines};
    }

    /// No key from `key` up to the result can overlap `wanted`.
    static Key next_candidate(Key key, const AddressRange& wanted) {
        const Index first_region = wanted.begin / key.span - 1;
        if (key.region < first_region) return {key.span, first_region};
        if (key.region > (wanted.end() - 1) / key.span) return {key.span + 1};
        if (key.begin >= wanted.end()) return {key.span, key.region, key.pitch, key.reach + 1};
        // The lines of both start again at this period, so they meet only if they do within it.
        const Key other = key_of(wanted);
        const Index period = std::gcd(key.pitch, other.pitch);
        if (period == 0) return key;
        const Index phase = ((key.begin + key.reach - 1 - other.begin) % period + period) % period;
        if (phase < key.reach - 1 + other.length) return key;
        return {key.span, key.region, key.pitch, key.reach, key.begin + period - phase};
    }

    [[nodiscard]] auto seek(const Key& key) const { return entries_.lower_bound({key, Item{}}); }

    std::set<std::pair<Key, Item>> entries_;
};

}  // namespace inlay::detail
