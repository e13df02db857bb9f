flat in vec4 streak;
flat in vec4 paint;
flat in float radius;
out vec4 colour;

void main() {
    vec2 offset = gl_FragCoord.xy - streak.xy;
    float along = clamp(dot(offset, streak.zw) / max(dot(streak.zw, streak.zw), 1e-6), 0.0, 1.0);
    vec2 aside = (offset - along * streak.zw) / radius;
    float glow = max(1.0 - dot(aside, aside), 0.0) * (1.0 - 0.55 * along);
    glow *= glow;
    // Its core is white hot while it is young.
    colour = vec4(paint.rgb + 0.55 * glow * glow * paint.a * paint.a, glow * paint.a);
}
