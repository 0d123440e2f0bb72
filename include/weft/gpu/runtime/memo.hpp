#pragma once

#include <map>
#include <memory>
#include <mutex>

namespace weft::gpu {

/// Values that are made on first use and then stay where they are.
template <class Key, class Value>
class Memo {
 public:
  template <class Make>
  Value& get(const Key& key, const Make& make) {
    Entry& entry = find(key);
    const std::lock_guard lock(entry.making);  // Only those who want this value wait for it.
    if (!entry.value) entry.value.reset(new Value(make()));
    return *entry.value;
  }

 private:
  struct Entry {
    std::mutex making;
    std::unique_ptr<Value> value;
  };

  Entry& find(const Key& key) {
    const std::lock_guard lock(mutex_);
    return entries_[key];
  }

  std::mutex mutex_;
  std::map<Key, Entry> entries_;
};

}  // namespace weft::gpu
