#pragma once
// Structs whose members are the keys of a JSON object. nlohmann's own macros either require every
// key or none, and their errors do not name the key. So this one is built from their parts.

#include <cmath>
#include <optional>

#include "runtime/base/error.hpp"
#include "runtime/base/json_text.hpp"

#define INLAY_WRITE_KEY(key) ::inlay::driver::write_key(object, #key, record.key);
#define INLAY_READ_KEY(key) ::inlay::driver::read_key(object, #key, record.key);

/// An empty std::optional has no key. Every other key must be there.
#define INLAY_JSON_KEYS(Record, ...)                                            \
    template <class Json>                                                       \
    friend void to_json(Json& object, const Record& record) {                   \
        NLOHMANN_JSON_EXPAND(NLOHMANN_JSON_PASTE(INLAY_WRITE_KEY, __VA_ARGS__)) \
    }                                                                           \
    template <class Json>                                                       \
    friend void from_json(const Json& object, Record& record) {                 \
        NLOHMANN_JSON_EXPAND(NLOHMANN_JSON_PASTE(INLAY_READ_KEY, __VA_ARGS__))  \
    }

namespace inlay::driver {

/// A number whose key is always written, with null if there is none.
struct NumberOrNull : std::optional<double> {
    friend void to_json(nlohmann::json& json, const NumberOrNull& number) {
        if (number) json = *number;
    }
    friend void from_json(const nlohmann::json& json, NumberOrNull& number) {
        if (!json.is_null()) number.emplace(json.get<double>());
    }
};

template <class Value>
constexpr bool is_optional = false;
template <class Value>
constexpr bool is_optional<std::optional<Value>> = true;

template <class Value>
void write_key(nlohmann::json& object, const char* key, const Value& value) {
    if constexpr (!is_optional<Value>) {
        object[key] = value;
    } else if (value) {
        object[key] = *value;
    }
}

template <class Value>
void read_key(const nlohmann::json& object, const char* key, Value& value) {
    if constexpr (is_optional<Value>) {
        // Clang finds no default constructor for a nested struct that has initializers.
        if (object.contains(key))
            read_key(object, key, value.emplace(typename Value::value_type{}));
    } else {
        require(object.contains(key), "the key '{}' is missing", key);
        try {
            // JSON has no NaN, so a failed run's is written as null.
            if constexpr (std::is_same_v<Value, double>) {
                value = object[key].is_null() ? NAN : object[key].get<double>();
            } else {
                object[key].get_to(value);
            }
        } catch (const std::exception& error) {
            fail(Fault::io, "in '{}', {}", key, error.what());
        }
    }
}

}  // namespace inlay::driver
