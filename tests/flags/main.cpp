bool call_plain(int n);
bool call_native(int n);

int main() {
  for (int n = 1; n < 2'000'000; n = 7 * n + 2)
    if (!call_plain(n) || !call_native(n)) return 1;
  return 0;
}
