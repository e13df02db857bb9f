// A prop's surface is found per pixel, by four rays cast at its shape within the cube from -1 to 1.
// One of SPHERE, BOX, CYLINDER, CONE and DISK is defined.
uniform mat3 to_local; // from view axes
uniform vec3 centre;   // in view axes
uniform vec4 paint;    // its colour, then its glow
uniform float texels;  // across the image; zero for no image
uniform float edges;   // 0 to draw the pixels that it covers whole, 1 for the rest
uniform sampler2D image;
out vec4 colour;

const float FAR = 1e20, PI = 3.14159265;
const vec2 MISS = vec2(FAR, -FAR);
const vec2 RAYS[4] = vec2[](vec2(0.125, 0.375), vec2(0.375, -0.125), vec2(-0.125, -0.375), vec2(-0.375, 0.125));

// Each of these is the stretch of a ray that lies within something.
vec2 both(vec2 a, vec2 b) { return vec2(max(a.x, b.x), min(a.y, b.y)); }

vec2 slab(float from, float along) {
    along = abs(along) < 1e-12 ? 1e-12 : along;
    return -from / along + vec2(-1.0, 1.0) / abs(along);
}

vec2 ball(vec3 from, vec3 along) {
    float square = max(dot(along, along), 1e-20), middle = -dot(from, along) / square;
    vec3 nearest = from + middle * along;
    float inside = 1.0 - dot(nearest, nearest);
    return inside < 0.0 ? MISS : middle + vec2(-1.0, 1.0) * sqrt(inside / square);
}

vec2 within(vec3 from, vec3 along) {
#if defined(SPHERE)
    return ball(from, along);
#elif defined(BOX)
    return both(slab(from.x, along.x), both(slab(from.y, along.y), slab(from.z, along.z)));
#elif defined(CONE)
    vec2 height = slab(from.y, along.y);
    float start = -dot(from, along) / dot(along, along); // measuring from nearby keeps the digits
    from += start * along;
    float radius = 0.5 - 0.5 * from.y, growth = -0.5 * along.y;
    float a = dot(along.xz, along.xz) - growth * growth, b = dot(from.xz, along.xz) - radius * growth;
    float spread = b * b - a * (dot(from.xz, from.xz) - radius * radius);
    if (spread < 0.0 && a > 0.0) return MISS;
    a = abs(a) < 1e-12 ? 1e-12 : a;
    vec2 roots = start - b / a + vec2(-1.0, 1.0) * sqrt(max(spread, 0.0)) / abs(a);
    return both(height, a > 0.0 ? roots : along.y < 0.0 ? vec2(roots.y, FAR) : vec2(-FAR, roots.x));
#else
    return both(slab(from.y, along.y), ball(from * vec3(1.0, 0.0, 1.0), along * vec3(1.0, 0.0, 1.0)));
#endif
}

vec3 outward(vec3 p) {
#if defined(SPHERE)
    return p;
#elif defined(BOX)
    vec3 size = abs(p);
    return size.x > max(size.y, size.z) ? vec3(p.x, 0, 0) : size.y > size.z ? vec3(0, p.y, 0) : vec3(0, 0, p.z);
#elif defined(CONE)
    float radius = length(p.xz);
    return -1.0 - p.y > radius - 0.5 + 0.5 * p.y ? vec3(0, -1, 0) : vec3(p.x, 0.5 * radius + 1e-6, p.z);
#else
    return abs(p.y) > length(p.xz) ? vec3(0, p.y, 0) : vec3(p.x, 0, p.z);
#endif
}

// A round side has the image once around it, and a flat face has it whole. Its top is up, or toward -Z.
vec2 place_in_image(vec3 p) {
    float around = 0.5 + atan(p.x, p.z + 1e-9) / (2.0 * PI);
#if defined(SPHERE)
    return vec2(around, acos(clamp(p.y, -1.0, 1.0)) / PI);
#else
    vec3 face = outward(p);
    if (face.x == 0.0 && face.z == 0.0) return 0.5 + 0.5 * vec2(p.x, p.z * sign(face.y));
#if defined(BOX)
    return 0.5 + 0.5 * vec2(p.x * sign(face.z) - p.z * sign(face.x), -p.y);
#else
    return vec2(around, 0.5 - 0.5 * p.y);
#endif
#endif
}

vec3 lit(vec3 point, vec3 normal, float footprint) {
    vec3 surface = paint.rgb;
    if (texels > 0.0) {
#if defined(SPHERE)
        footprint /= PI;
#endif
        float blur = log2(max(0.5 * footprint * texels, 1.0));
        surface = textureLod(image, place_in_image(point), blur).rgb;
    }
    normal = normalize(normal + vec3(0.0, 0.0, 1e-6));
    vec3 glowing = surface * (0.78 + 0.3 * abs(normal.z));
    return mix(shade(surface, normal), glowing, paint.a);
}

void main() {
    float hits = 0.0, depth = 0.0, footprint = 0.0;
    vec3 normal = vec3(0.0), point = vec3(0.0), middle = vec3(0.0);
    for (int i = 0; i < 4; i++) {
        vec2 pixel = gl_FragCoord.xy + RAYS[i];
        vec3 ray = vec3((pixel.x - pane.x) / focal, (pane.y - pixel.y) / focal, -1.0);
        float start = dot(centre, ray) / dot(ray, ray);
        vec3 from = to_local * (start * ray - centre), along = to_local * ray;
        vec2 span = within(from, along);
        bool is_outside = start + span.x > NEAR;
        float reach = is_outside ? span.x : span.y;
        if (span.x <= span.y && start + reach > NEAR) {
            vec3 found = from + reach * along;
            if (hits == 0.0) point = found;
            footprint = max(footprint, distance(found, point));
            normal += normalize(outward(found) * to_local) * (is_outside ? 1.0 : -1.0);
            middle += found;
            depth += start + reach;
            hits += 1.0;
        }
    }
    // A software renderer skips a branch that no pixel takes, but runs on after a discard.
    colour = vec4(0.0);
    if (hits > 0.0 && (hits < 4.0) == (edges > 0.0)) colour = vec4(lit(middle / hits, normal, footprint), hits / 4.0);
    if (colour.a == 0.0) discard;
    gl_FragDepth = to_depth(depth / hits);
}
