#pragma once

#include <unistd.h>

#include <algorithm>
#include <atomic>
#include <list>
#include <map>
#include <string>
#include <vector>

namespace inlay {

/// For the settings that a library takes from the environment alone, as it starts. `setenv` may
/// free the list that another thread is searching, so the list is replaced, and none is freed.
class ScopedEnvironment {
public:
    explicit ScopedEnvironment(const std::map<std::string, std::string>& settings) {
        for (const auto& [name, value] : settings)
            added_.push_back(kept().texts.emplace_back(name).append("=").append(value).data());
        std::vector<char*> list = added_;
        for (char** entry = environ; entry != nullptr && *entry != nullptr; ++entry)
            list.push_back(*entry);
        publish(std::move(list));
    }
    ScopedEnvironment(const ScopedEnvironment&) = delete;
    ScopedEnvironment& operator=(const ScopedEnvironment&) = delete;
    ~ScopedEnvironment() {
        std::vector<char*> list;
        for (char** entry = environ; entry != nullptr && *entry != nullptr; ++entry) {
            if (std::find(added_.begin(), added_.end(), *entry) == added_.end())
                list.push_back(*entry);
        }
        publish(std::move(list));
    }

private:
    struct Kept {
        std::list<std::string> texts;
        std::list<std::vector<char*>> lists;
    };
    static Kept& kept() {
        static Kept& for_ever = *new Kept;
        return for_ever;
    }
    static void publish(std::vector<char*> list) {
        list.push_back(nullptr);
        std::atomic_ref(environ).store(kept().lists.emplace_back(std::move(list)).data());
    }

    std::vector<char*> added_;
};

}  // namespace inlay
