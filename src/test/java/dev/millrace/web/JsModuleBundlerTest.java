package dev.millrace.web;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIOException;

import java.io.FileNotFoundException;
import java.io.IOException;
import java.util.HashMap;
import java.util.Map;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class JsModuleBundlerTest {
  private final Map<String, String> files =
      new HashMap<>(Map.of("/web/entry.js", "export { a } from \"./parts/a.js\";"));

  @Test
  void putsEachModuleOnceAfterItsImportsAndKeepsOnlyTheEntrysExports() throws IOException {
    files.put(
        "/web/entry.js",
        """
        // Héader

        import "./parts/types.js";
        export { a } from "./parts/a.js";
        """);
    files.put("/web/parts/types.js", "/** @typedef {number} Size */\n\nexport {};\n");
    files.put(
        "/web/parts/a.js",
        """
        import { B } from "./b.js";
        import { C, D } from "./c.js";

        /** Keeps the word export. */
        export function a() {
          return new B(C, D, `${import.meta.url}`);
        }
        """);
    files.put("/web/parts/b.js", "import { C } from \"./c.js\";\r\nexport class B {}\r\n");
    files.put(
        "/web/parts/c.js",
        """
        /** @import { B } from "./b.js" */
        const OWN = 1;
        export const C = OWN;
        export const D = 2;
        """);

    assertThat(join())
        .isEqualTo(
            """
            // Héader

            export { a };

            // ---- parts/types.js ----

            /** @typedef {number} Size */

            // ---- parts/c.js ----

            const OWN = 1;
            const C = OWN;
            const D = 2;

            // ---- parts/b.js ----

            class B {}

            // ---- parts/a.js ----

            /** Keeps the word export. */
            function a() {
              return new B(C, D, `${import.meta.url}`);
            }
            """);
  }

  @ParameterizedTest
  @ValueSource(
      strings = {
        "import b from \"./b.js\";",
        "import * as b from \"./b.js\";",
        "import { b as c } from \"./b.js\";",
        "import { b } from \"../b.js\";",
        "import { b } from \"ws\";",
        "import {",
        "  import { b } from \"./b.js\";",
        "  await import(\"./b.js\");",
        "/** @import { B as C } from \"./b.js\" */",
        "export default class B {}",
        "export { a };",
        "export { b } from \"./b.js\";",
        "export * from \"./b.js\";",
        "const { b } = globalThis;",
        "const b = `one line of several",
        "let b;",
        "start();"
      })
  void refusesAFormThatItDoesNotKnow(String line) {
    files.put("/web/parts/a.js", "export const a = 1;\n" + line);

    assertRefused("/web/parts/a.js:2 has a form that cannot be joined: " + line);
  }

  @Test
  void refusesCodeInTheEntry() {
    files.put("/web/entry.js", "export const a = 1;");

    assertRefused("/web/entry.js:1 has a form that cannot be joined: export const a = 1;");
  }

  @Test
  void refusesANameThatTwoModulesDeclare() {
    files.put("/web/parts/a.js", "import \"./b.js\";\nexport function a() {}");
    files.put("/web/parts/b.js", "function a() {}");

    assertRefused("/web/parts/a.js:2 declares a, and so does /web/parts/b.js:1");
  }

  @Test
  void refusesACycle() {
    files.put("/web/parts/a.js", "import { b } from \"./b.js\";");
    files.put("/web/parts/b.js", "import { a } from \"./a.js\";");

    assertRefused("/web/parts/b.js:1 closes a cycle of imports with /web/parts/a.js");
  }

  @Test
  void namesWhoImportsAMissingModule() {
    files.put("/web/parts/a.js", "import { b } from \"./b.js\";");

    assertRefused("/web/parts/a.js:1 imports /web/parts/b.js, which is missing");
  }

  private void assertRefused(String message) {
    assertThatIOException()
        .isThrownBy(this::join)
        .isNotInstanceOf(FileNotFoundException.class)
        .withMessage(message);
  }

  private String join() throws IOException {
    return new String(JsModuleBundler.bundle(this::read, "/web/entry.js"), UTF_8);
  }

  private byte[] read(String name) throws FileNotFoundException {
    String text = files.get(name);
    if (text == null) {
      throw new FileNotFoundException(name);
    }
    return text.getBytes(UTF_8);
  }
}
