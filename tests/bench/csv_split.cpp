// The floor for reading a log: libcsv splits it into cells, and nothing is done with them.
#include <csv.h>

#include <array>
#include <cstdio>

int main(int argc, char** argv) {
  std::FILE* file = argc == 2 ? std::fopen(argv[1], "rb") : nullptr;
  if (file == nullptr) {
    std::fputs("usage: bench_csv_split LOG\n", stderr);
    return 2;
  }
  csv_parser parser{};
  csv_init(&parser, 0);
  unsigned long rows = 0;
  const auto on_cell = [](void* /*cell*/, std::size_t /*size*/, void* /*rows*/) {};
  const auto on_row = [](int /*end*/, void* count) { ++*static_cast<unsigned long*>(count); };
  std::array<char, 65'536> block{};
  while (const std::size_t size = std::fread(block.data(), 1, block.size(), file)) {
    csv_parse(&parser, block.data(), size, on_cell, on_row, &rows);
  }
  csv_fini(&parser, on_cell, on_row, &rows);
  csv_free(&parser);
  std::fclose(file);
  std::printf("%lu\n", rows);
}
