#include <iconv.h>

#include <array>

#include "corpus/reading.hpp"

namespace lyre::test {
namespace {

std::string encoded(std::string text, const std::string& encoding) {
  std::string bytes((4 * text.size()) + 4, '\0');
  char* from = text.data();
  char* to = bytes.data();
  std::size_t left = text.size();
  std::size_t room = bytes.size();
  iconv_t converter = iconv_open(encoding.c_str(), "UTF-8");
  REQUIRE(iconv(converter, &from, &left, &to, &room) == 0);
  iconv_close(converter);
  return bytes.substr(0, bytes.size() - room);
}

Corpus load_spelled(const std::string& content, const std::string& encoding = "") {
  return load_content("t.csv", content, {.path = {}, .encoding = encoding, .pretokenized = true});
}

constexpr const char* kRussianLine =
    "Лодки везут зерно по широкой реке в большой город и пекари месят тесто задолго до рассвета каждый день";

TEST_CASE("a code page is found and named", "[ranks]") {
  const std::string japanese =
      "川の船は穀物を大きな町へ運んでいます。 パン屋は毎日夜明け前に生地をこねます。";
  const std::vector<std::array<std::string, 3>> cases{
      {"CP1251", "windows-1251", kRussianLine},
      {"KOI8-R", "KOI8-R", kRussianLine},
      {"CP1250", "windows-1250",
       "Łodzie wiozą zboże szeroką rzeką do dużego miasta a piekarze wyrabiają ciasto na długo przed świtem "
       "ponieważ nie jest to praca dla tych którzy się spóźniają"},
      {"CP932", "Shift_JIS", japanese},
      {"EUC-JP", "EUC-JP", japanese},
      {"GBK", "GB18030",
       "河上的船把粮食运到大城市。 面包师每天在天亮以前就开始工作了。 我们的生活是一个很大的问题。"},
      {"BIG5", "Big5",
       "河上的船把糧食運到大城市。 麵包師每天在天亮以前就開始工作了。 我們的生活是一個很大的問題。"},
      {"CP1252", "Windows-1252", "“Café” – it’s 5€"},
      {"CP1252", "Windows-1252", "Größe"},
      {"CP1252", "Windows-1252", "naïve señor crème £5 3m³"},
      {"CP1252", "Windows-1252",
       "Veneet kuljettavat viljaa leveää jokea pitkin ja leipurit tekevät työtä yöllä"},
      {"CP1252", "Windows-1252", "été à Noël où l’élève goûte déjà"},
  };
  for (const auto& [written, named, text] : cases) {
    CAPTURE(written, text);
    const Corpus corpus = load_spelled(encoded("id;text\na;fig\nb;" + text + "\n", written));
    CHECK(texts_of(corpus) == Texts{"fig", text});
    CHECK_HAS(notes_of(corpus), "Read 1 line as " + named);
  }
}

TEST_CASE("where the code page is unclear, it must be stated", "[ranks]") {
  const std::string table = encoded("id;text\na;fig\nb;зерно тесто\n", "CP1251");
  CHECK_HAS(error_in("t.csv", table),
            "t.csv:3: this is not UTF-8, and its encoding is not clear: set corpus.encoding");
  const std::vector<std::array<std::string, 2>> unclear{
      {"CP1257", "Valtys plačia upe veža grūdus į didelį miestą, o kepėjai minko tešlą dar prieš aušrą"},
      {"CP1257", "Laivas pa plašo upi ved graudus uz pilsētu, un maiznieki mīca mīklu pirms rītausmas"},
      {"CP1250", "łodzie wiozą zboże"},
      {"CP1250", "velké město"},
      {"CP1254", "yarış başladı"},
      {"MACINTOSH", "le café est fermé"},
      {"CP850", "le café est fermé"},
      {"CP874", "ตำรวจกำลังสำรวจสำนักงาน"},
      {"GBK", "河上的船"}};
  for (const auto& [written, text] : unclear) {
    CAPTURE(text);
    CHECK_HAS(error_in("t.csv", encoded("id;text\nb;" + text + "\n", written)), "set corpus.encoding");
  }
  CHECK(texts_of(load_spelled(table, "windows-1251")) == Texts{"fig", "зерно тесто"});
  CHECK_HAS(input_error([&] { load_spelled(table, "UTF-8"); }),
            "t.csv:3: the text is cut off or is not valid");
}

TEST_CASE("all ranks take the code page from the same lines", "[ranks]") {
  std::string table = "text\n";
  for (int row = 0; row < 40'000; ++row) table += "fig pear\n";
  for (int row = 0; row < 4'000; ++row) table += encoded(row < 100 ? kRussianLine : "да", "CP1251") + "\n";
  for (int row = 0; row < 40'000; ++row) table += "fig pear\n";
  const Corpus corpus = load_spelled(table + encoded("да\n", "CP1251"));
  CHECK(texts_of(corpus).back() == "да");
}

}  // namespace
}  // namespace lyre::test
